// Headers and row labels whose meaning is conventional.

const PERSON =
  '(student|person|subject|participant|respondent|candidate|examinee|pupil|learner|user|testee|test.?taker|case|sis|stu|roll|registration|matriculation)';

export const PERSON_ID_HEADER = new RegExp(
  `^(${PERSON}[\\s._-]*(id|identifier|number|no\\.?|nr\\.?|num|code|#)|id[\\s._-]*(number|nummer|no\\.?|${PERSON})|` +
    `${PERSON.replace('|case', '')}|[psu]id|id|identifier|user.?name|login|matrikel(nummer|nr\\.?)?|matricule|matrícula|` +
    'numéro d.(identification|étudiant)|número de (id|identificação|identificación)|codice identificativo|studentnummer)$',
  'i',
);

/** Those of `PERSON_ID_HEADER` that could as well head names. */
export const BARE_PERSON_HEADER = new RegExp(`^${PERSON}$`, 'i');

export const VERSION_HEADER = /^((key|test|exam)[\s._-]?)?(version|form|booklet)([\s._-]?id)?$/i;
/** Headers that may name the versions of a test, in several languages. `VERSION_HEADER` lists those that always do. */
export const POSSIBLE_VERSION_HEADER =
  /versi|verz|wersja|varian|form|booklet|heft|paper|fassung|cahier|cuadernillo|^(ver|key|set|test|exam|gruppe|sujet|fila|tipo)$/i;
/** Unnumbered headers that name a part of a test. */
export const TASK_HEADER =
  /essay|lab\b|report|bonus|extra|writ|composition|oral|speaking|reading|listening|dictation|translation|practical|project|proof|open|task|question|item|problem|exercise|part\b|aufgabe|aufsatz|frage|zusatz|rédaction|dissertation|exercice|ensayo|redacción|pregunta/i;
/** What a column such as `Q1_time` may record about the item `Q1`, other than the answer. */
export const ITEM_DETAIL_WORD =
  /^((response|resp)[\s._-]?)?(time|rt|latency|duration|sec(ond)?s?|ms|zeit|conf(idence)?|certainty|flag(ged)?|visits|clicks|attempts|comments?)$/i;
export const FREQUENCY_HEADER = /^(freq(uency|uencies)?|counts?|n)$/i;

const NAME_HEADER = /^((first|last|given|family|full|student|sur)[\s._-]?)?name$|^e-?mail([\s._-]address)?$/i;
const TOTAL_HEADER = /^[^?]{0,20}(?<![a-z])((sub)?total|gesamt\p{L}*)(?![a-z])[^?]{0,20}$/iu;
/** These may also name items, unless the items are numbered. */
const AMBIGUOUS_HEADER =
  /^((raw|sum|mean|scaled?|final|overall|test|percent)[\s._-]?)?(sum(me)?|score|points|punkte|marks?|grade|note|result|pass(ed)?|mean|average|avg|percent(age)?|pct|%|raw|rank|(n|number|percent|%)[\s._-]?correct)$|^(age|gender|sex|female|male|class|school|section|group|teacher|year|country|language|date|time|duration|weight|comments?|remarks?|notes|attempt|row|index|__index_level_0__)([\s._-]?(id|code))?$/i;

/** Whether `name` heads a column that is certainly not an item. */
export const isNonItemHeader = (name: string): boolean =>
  [PERSON_ID_HEADER, NAME_HEADER, TOTAL_HEADER].some((pattern) => pattern.test(name));

/** Whether `name` heads a detail of the examinee or a total, in a table whose items are numbered. */
export const isDescriptiveHeader = (name: string): boolean =>
  isNonItemHeader(name) || AMBIGUOUS_HEADER.test(name) || VERSION_HEADER.test(name);

export const KEY_ROW_LABEL =
  /^((answer|scoring|master)[\s_-]?key|key( [a-z\d])?|(correct|right)[\s_-]answers?|answers|correct|solutions?|lösung(en)?|schlüssel|corrigé|clave|gabarito)( \(.{1,20}\))?:?$/i;

/** `A/B` and `A or B` become `A|B`. */
export const normalizeKeyCell = (text: string): string =>
  /^[A-J]((\s*\/\s*| or )[A-J])+$/i.test(text) ? text.replace(/\s*\/\s*| or /gi, '|') : text;

export const SUMMARY_ROW_LABEL =
  /^(((overall|group|class|item|column|grand)[\s_-])?(totals?|means?|averages?|sum|median|weights?)|s\.?d\.?|std\.? ?dev\.?|standard deviation|maximum|minimum|max(imum)?\.? (points|score|marks)|points possible|possible( points)?|out of|full marks|points|(percent|%) correct|p.values?|(gesamt)?durchschnitt|mittelwert|summe|moyenne( globale| générale| de la classe)?|promedio( general)?|(klassen|noten)(durch)?schnitt):?$/i;
