-- AlterTable
ALTER TABLE "Assessment" ADD COLUMN     "revision" INTEGER NOT NULL DEFAULT 0;

-- AlterTable
ALTER TABLE "Version" ADD COLUMN     "carriedFromId" UUID,
ADD COLUMN     "equivalentId" UUID,
ADD COLUMN     "harmlessRunIds" UUID[] DEFAULT ARRAY[]::UUID[];

-- AlterTable
ALTER TABLE "Window" ADD COLUMN     "autoReleasePaused" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "baseVersion" INTEGER NOT NULL DEFAULT 1,
ADD COLUMN     "erasures" INTEGER NOT NULL DEFAULT 0,
ADD COLUMN     "revision" INTEGER NOT NULL DEFAULT 0,
ADD COLUMN     "rollbackSerial" INTEGER NOT NULL DEFAULT 0,
ADD COLUMN     "withdrawnBatches" INTEGER[] DEFAULT ARRAY[]::INTEGER[],
ADD COLUMN     "withheld" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- AlterTable
ALTER TABLE "Batch" ADD COLUMN     "layoutKey" TEXT NOT NULL DEFAULT '';

-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "baseRunId" UUID,
ADD COLUMN     "recalibrate" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "summaryKey" TEXT,
ADD COLUMN     "unlinkedItems" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "withdrawnBatches" INTEGER[] DEFAULT ARRAY[]::INTEGER[],
ADD COLUMN     "withheld" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- AlterTable
ALTER TABLE "Task" ADD COLUMN     "delayMs" INTEGER NOT NULL DEFAULT 0;

UPDATE "Batch" SET "layoutKey" = md5(layout);

-- Holds move from the window's version to the window.
UPDATE "Window" w SET withheld = coalesce(v.withheld, '{}') FROM "Version" v WHERE v.id = w."versionId";
UPDATE "Run" r SET withheld = coalesce(v.withheld, '{}'), "summaryKey" = '' FROM "Version" v WHERE v.id = r."versionId";

-- Carried keys were written as the version after the window's own, with the same reason.
UPDATE "Version" v SET "carriedFromId" = s.id FROM "Version" s
WHERE v."windowId" IS NULL AND json_array_length(v.changes) > 0
  AND s."assessmentId" = v."assessmentId" AND s.number = v.number - 1 AND s."windowId" IS NOT NULL;

-- A window with versions of its own descends from the assessment's last version before the first of them, or from a
-- later one that carried its keys.
UPDATE "Window" w SET "baseVersion" = coalesce(
  (SELECT number FROM "Version" WHERE id = w."versionId" AND "windowId" IS NULL),
  (SELECT max(v.number) FROM "Version" v WHERE v."assessmentId" = w."assessmentId" AND v."windowId" IS NULL AND (
    v.number < (SELECT min(number) FROM "Version" WHERE "windowId" = w.id)
    OR v."carriedFromId" IN (SELECT id FROM "Version" WHERE "windowId" = w.id))),
  1);

-- A rollback used to keep the window's inputs.
UPDATE "Window" w SET "autoReleasePaused" = true
WHERE (SELECT "rolledBackAt" FROM "Release" WHERE "windowId" = w.id ORDER BY number DESC LIMIT 1) IS NOT NULL;

-- A time late in the year 9999 could pass into 10000 in UTC, which ISO 8601's basic range lacks.
UPDATE "Window" SET "closesAt" = '9999-12-31T23:59:59Z' WHERE "closesAt" > '9999-12-31T23:59:59.999Z';
UPDATE "Window" SET "opensAt" = '9999-12-31T23:59:58Z' WHERE "opensAt" > '9999-12-31T23:59:59.999Z';

-- Changes are now found by comparing runs by examinee id.
ALTER TABLE "ResultPart" DROP COLUMN "changes";
