-- Format 1 keyed a warning flag by its text, as `warning: <text>`. This migration replaces those keys, in runs' flags
-- and in acknowledgements, with the keys that `createFlagKey` gives. Item flags were already keyed by code.

-- `message` is JSON-escaped, as keys are. A pattern's group captures the list of names that the warning is about.
-- Returns NULL if no pattern matches.
CREATE FUNCTION convert_warning_to_key(message text) RETURNS text LANGUAGE sql IMMUTABLE AS $function$
  SELECT left(regexp_replace(message, '^' || pattern || '$', replacement), 500)
  FROM (VALUES
    ('Not calibrated, because nobody answered them: (.*)\.', 'uncalibrated-no-answers: \1'),
    ('Not calibrated, because fewer than \d+ answered them: (.*)\.', 'uncalibrated-few-answers: \1'),
    ('Not calibrated, because everyone gave the same answer: (.*)\.', 'uncalibrated-constant-answers: \1'),
    ('Anchors that link nothing, because nobody answered them: (.*)\.', 'anchors-unanswered: \1'),
    ('Not used as anchors, because their key, options or scores have changed: (.*)\.', 'anchors-changed: \1'),
    ('Anchors that had drifted, and were estimated anew: (.*)\.', 'anchors-released: \1'),
    ('More than half of the anchors have drifted, .*', 'anchors-majority-drifted'),
    ('Too few answers for dependable estimates \(under \d+ to each parameter\): (.*)\.', 'few-answers-per-parameter: \1'),
    ('Nobody chose some category, so without priors its parameters have no finite estimate: (.*)\.', 'empty-category-without-priors: \1'),
    ('[\d,]+ responses? had marks that the format does not permit, and count as omitted, on: (.*)\.', 'calibration-invalid-marks: \1'),
    ('The data do not identify the model: slopes grow without end on (.*)\. Use --priors weak, or more examinees\.', 'unbounded-slopes: \1'),
    ('The fit did not converge in \d+ iterations\. .*', 'calibration-not-converged'),
    ('The data do not identify the model: the likelihood has no peak .*', 'information-not-positive-definite'),
    ('The chains never moved\. .*', 'chains-constant'),
    ('The chains have not mixed on .*', 'chains-not-mixed'),
    ('The chains are short for precise intervals on .*', 'chains-low-ess'),
    ('\d+ of [\d,]+ transitions? diverged\. The chains cannot reach .*', 'chains-many-divergences'),
    ('\d+ of [\d,]+ transitions? diverged\. So few matter .*', 'chains-few-divergences'),
    ('GDD-P was not run for comparison, .*', 'diagnosis-comparison-skipped'),
    ('Items with one score only were left out: (.*)\.', 'single-score-items-excluded: \1'),
    ('Items without a row in the Q-matrix were left out: (.*)\.', 'items-without-q-row-excluded: \1'),
    ('Items without parameters add nothing to a distance that needs a calibration: (.*)\.', 'uncalibrated-items-in-distance: \1'),
    ('The test cannot tell all profiles apart: .*', 'profiles-not-identifiable'),
    ('Some forms cannot tell all profiles apart: (.*)\.', 'profiles-not-identifiable-on-forms: \1'),
    ('The fit did not converge, so the profiles may be wrong\.', 'diagnosis-not-converged'),
    ('The calibration did not converge, so do not rely on the comparison with GDD-P\.', 'comparison-calibration-not-converged'),
    ('With only [\d,]+ examinees?, the data cannot identify a latent class model .*', 'latent-classes-underidentified')
  ) AS conversions (pattern, replacement)
  WHERE message ~ ('^' || pattern || '$')
$function$;

-- The flags are read as text, because Postgres's JSON operators reject the escapes of NUL and of unpaired surrogates,
-- which a name in a message may contain. The new key comes from the message, since the old one may be truncated.
CREATE TABLE flag_key_conversion AS
SELECT run.id AS run_id, "Window"."assessmentId" AS assessment_id,
  fields[1] AS old_key_json, fields[2] AS message, convert_warning_to_key(fields[2]) AS new_key
FROM "Run" run
JOIN "Window" ON "Window".id = run."windowId",
regexp_matches(run.flags::text, '\{"key":("warning: (?:[^"\\]|\\.)*"),"message":"((?:[^"\\]|\\.)*)"', 'g') AS fields;

DELETE FROM flag_key_conversion WHERE new_key IS NULL;

DO $block$
DECLARE
  conversion record;
BEGIN
  FOR conversion IN SELECT * FROM flag_key_conversion LOOP
    UPDATE "Run" SET flags = replace(
      flags::text,
      '{"key":' || conversion.old_key_json || ',"message":"' || conversion.message || '"',
      '{"key":' || to_json(conversion.new_key)::text || ',"message":"' || conversion.message || '"'
    )::json
    WHERE id = conversion.run_id;
  END LOOP;
END
$block$;

-- An acknowledgement outlives the run that raised its flag. Without that run, its key is the only source of the text.
WITH converted AS (
  SELECT acknowledgement."assessmentId", acknowledgement.flag,
    coalesce(conversion.new_key, convert_warning_to_key(substr(acknowledgement.flag, length('warning: ') + 1))) AS new_key
  FROM "Acknowledgement" acknowledgement
  LEFT JOIN flag_key_conversion conversion
    ON conversion.assessment_id = acknowledgement."assessmentId"
    AND conversion.old_key_json = to_json(acknowledgement.flag)::text
  WHERE starts_with(acknowledgement.flag, 'warning: ')
), deleted AS (
  DELETE FROM "Acknowledgement"
  WHERE ("assessmentId", flag) IN (SELECT "assessmentId", flag FROM converted WHERE new_key IS NOT NULL)
)
INSERT INTO "Acknowledgement" ("assessmentId", flag)
SELECT "assessmentId", new_key FROM converted WHERE new_key IS NOT NULL
ON CONFLICT DO NOTHING;

DROP TABLE flag_key_conversion;
DROP FUNCTION convert_warning_to_key;
