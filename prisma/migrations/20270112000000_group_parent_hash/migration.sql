-- AlterTable
ALTER TABLE "GroupSummary" DROP CONSTRAINT "GroupSummary_pkey",
ADD COLUMN     "parentHash" INTEGER NOT NULL DEFAULT 0,
ADD CONSTRAINT "GroupSummary_pkey" PRIMARY KEY ("runId", "column", "parentHash", "position");
