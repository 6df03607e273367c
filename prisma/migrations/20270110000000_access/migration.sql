-- AlterTable
ALTER TABLE "Token" ADD COLUMN     "scope" JSON,
ADD COLUMN     "summaryOnly" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "Session" ADD COLUMN     "userId" UUID;

-- AlterTable
ALTER TABLE "AuditEntry" ADD COLUMN     "examineeIds" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "userId" UUID;

-- AlterTable
ALTER TABLE "GroupSummary" ADD COLUMN     "disclosive" BOOLEAN NOT NULL DEFAULT true,
ADD COLUMN     "parents" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "parts" INTEGER[] DEFAULT ARRAY[]::INTEGER[],
ADD COLUMN     "searchText" TEXT NOT NULL DEFAULT '';

-- CreateTable
CREATE TABLE "User" (
    "id" UUID NOT NULL,
    "organisationId" UUID NOT NULL,
    "email" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "role" "Role" NOT NULL,
    "scope" JSON,
    "summaryOnly" BOOLEAN NOT NULL DEFAULT false,
    "passwordHash" TEXT,
    "providerSubject" TEXT,
    "managedByProvider" BOOLEAN NOT NULL DEFAULT false,
    "invitationHash" TEXT,
    "invitationExpiresAt" TIMESTAMPTZ(3),
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "signedInAt" TIMESTAMPTZ(3),
    "removedAt" TIMESTAMPTZ(3),

    CONSTRAINT "User_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "User_email_key" ON "User"("email");

-- CreateIndex
CREATE UNIQUE INDEX "User_providerSubject_key" ON "User"("providerSubject");

-- CreateIndex
CREATE UNIQUE INDEX "User_invitationHash_key" ON "User"("invitationHash");

-- CreateIndex
CREATE INDEX "User_organisationId_idx" ON "User"("organisationId");

-- AddForeignKey
ALTER TABLE "User" ADD CONSTRAINT "User_organisationId_fkey" FOREIGN KEY ("organisationId") REFERENCES "Organisation"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Session" ADD CONSTRAINT "Session_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- Fold the stored search terms as `foldSearchText` now does.
UPDATE "ResultPart"
SET terms = replace(replace(replace(replace(
  translate(terms, 'łøđðıħŧ''’‘ʼʻ`´', 'loddiht'), 'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe'), 'þ', 'th')
WHERE terms ~ '[łøđðıħŧßæœþ''’‘ʼʻ`´]';
