// Writes docs/reference.md from the library's exports. With --check, it fails if the page is outdated.
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import ts from 'typescript';

const OUTPUT_PATH = 'docs/reference.md';
const ENTRY_PATH = 'packages/library/src/index.ts';
/** A longer type is abbreviated. The package's declarations have it in full. */
const MAX_TYPE_LENGTH = 110;

const { config } = ts.readConfigFile('tsconfig.source.json', (path) => ts.sys.readFile(path));
const program = ts.createProgram([ENTRY_PATH], ts.parseJsonConfigFileContent(config, ts.sys, '.').options);
const checker = program.getTypeChecker();

const resolveAlias = (symbol: ts.Symbol): ts.Symbol =>
  symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
const collapseWhitespace = (text: string): string =>
  text.replace(/\s+/g, ' ').replace(/\( /g, '(').replace(/,? \)/g, ')');
const readComment = (source: ts.Symbol | ts.Signature): string =>
  collapseWhitespace(ts.displayPartsToString(source.getDocumentationComment(checker)));

function listExports(path: string): ts.Symbol[] {
  const sourceFile = program.getSourceFile(path);
  const moduleSymbol = sourceFile && checker.getSymbolAtLocation(sourceFile);
  if (!moduleSymbol) throw new Error(`${path} is not a module.`);
  return checker.getExportsOfModule(moduleSymbol).toSorted((a, b) => a.name.localeCompare(b.name, 'en'));
}

const exportedTypes = listExports(ENTRY_PATH).filter((symbol) => resolveAlias(symbol).flags & ts.SymbolFlags.Type);
const namesByType = new Map(
  exportedTypes.map((symbol) => [checker.getDeclaredTypeOfSymbol(resolveAlias(symbol)), symbol.name]),
);
const publicNames = new Map(exportedTypes.map((symbol) => [resolveAlias(symbol).name, symbol.name]));

/** The source text of a type, with the names that the library exports. */
const readTypeText = (node: ts.TypeNode | undefined): string | undefined =>
  node?.getText().replace(/\w+/g, (word) => publicNames.get(word) ?? word);

/** Names a destructured parameter after its type. */
function createParameterName(typeText: string): string {
  const typeName = /^(?:Pick<)?(\w+)/.exec(typeText)?.[1] ?? 'Options';
  return /[A-Z][a-z]*$/.exec(typeName)?.[0].toLowerCase() ?? 'options';
}

function formatType(type: ts.Type, isOptional: boolean = false): string {
  const flags = ts.TypeFormatFlags.NoTruncation | ts.TypeFormatFlags.UseAliasDefinedOutsideCurrentScope;
  const text = checker
    .typeToString(type, undefined, flags)
    .replace(/<ArrayBuffer(Like)?>/g, '')
    .replace(isOptional ? / \| undefined$/ : /$^/, '');
  if (text.length <= MAX_TYPE_LENGTH || !text.includes('{')) return text;
  const definedType = type.getNonNullableType();
  const elementType = checker.isArrayType(definedType) ? definedType.getNumberIndexType() : undefined;
  return `${namesByType.get(elementType ?? definedType) ?? '{ … }'}${elementType ? '[]' : ''}`;
}

/** The signature as its declaration writes it, so that types keep their names. */
function formatSignature(name: string, signature: ts.Signature): string {
  const { parameters, type, typeParameters } = signature.getDeclaration();
  const formatParameter = (parameter: ts.ParameterDeclaration): string => {
    const isOptional = parameter.questionToken ?? parameter.initializer;
    const typeText = readTypeText(parameter.type) ?? formatType(checker.getTypeAtLocation(parameter));
    const parameterName = ts.isIdentifier(parameter.name) ? parameter.name.text : createParameterName(typeText);
    return `${parameter.dotDotDotToken ? '...' : ''}${parameterName}${isOptional ? '?' : ''}: ${typeText}`;
  };
  const generics = typeParameters ? `<${typeParameters.map((each) => each.getText()).join(', ')}>` : '';
  const returnType = readTypeText(type) ?? formatType(signature.getReturnType());
  return collapseWhitespace(`${name}${generics}(${parameters.map(formatParameter).join(', ')}): ${returnType}`);
}

function formatProperty(property: ts.Symbol): string {
  const isOptional = (property.flags & ts.SymbolFlags.Optional) !== 0;
  const comment = readComment(property);
  const type = formatType(checker.getTypeOfSymbol(property), isOptional);
  return `  ${property.name}${isOptional ? '?' : ''}: ${type};${comment && ` // ${comment}`}`;
}

function formatExport(exported: ts.Symbol): { isFunction: boolean; text: string } {
  const symbol = resolveAlias(exported);
  const { name } = exported;
  const isType = (symbol.flags & ts.SymbolFlags.Type) !== 0;
  const type = isType ? checker.getDeclaredTypeOfSymbol(symbol) : checker.getTypeOfSymbol(symbol);
  const signature = isType ? undefined : type.getCallSignatures().at(0);
  const comment = readComment(symbol) || (signature ? readComment(signature) : '');
  const prefix = comment && `// ${comment}\n`;
  if (signature) return { isFunction: true, text: prefix + formatSignature(name, signature) };
  const keyword = symbol.flags & ts.SymbolFlags.Class ? 'class' : isType ? 'type' : 'const';
  const isObject = (member: ts.Type): boolean =>
    (member.flags & ts.TypeFlags.StructuredType) !== 0 && !checker.isArrayLikeType(member);
  // For a union of objects, these are the properties that all its members have.
  const isRecord =
    (type.isUnion() ? type.types : [type]).every(isObject) &&
    type.getProperties().some(({ name }) => !name.startsWith('__@'));
  const body = isRecord
    ? ['{', ...type.getProperties().map(formatProperty), '}'].join('\n')
    : checker.typeToString(type, undefined, ts.TypeFormatFlags.NoTruncation | ts.TypeFormatFlags.InTypeAlias);
  return { isFunction: false, text: `${prefix}${keyword} ${name} ${keyword === 'class' ? '' : '= '}${body}` };
}

const moduleNames = [...readFileSync(ENTRY_PATH, 'utf8').matchAll(/from '\.\/(.+)'/g)].map(([, name]) => name);
const modules = moduleNames.map((name) => ({
  title: name[0].toUpperCase() + name.slice(1).replaceAll('-', ' '),
  entries: listExports(`${dirname(ENTRY_PATH)}/${name}.ts`).map(formatExport),
}));
const formatSections = (isFunction: boolean): string[] =>
  modules.flatMap(({ title, entries }) => {
    const texts = entries.filter((entry) => entry.isFunction === isFunction).map(({ text }) => text);
    return texts.length === 0 ? [] : [`### ${title}`, ['```ts', texts.join('\n\n'), '```'].join('\n')];
  });
const page = [
  '# Library reference',
  "`npm run reference` generates this page from the source. [The library](library.md) has the conventions. `{ … }` is a long\ntype, which the package's declarations give in full.",
  '## Functions',
  ...formatSections(true),
  '## Types',
  ...formatSections(false),
].join('\n\n');

if (!process.argv.includes('--check')) writeFileSync(OUTPUT_PATH, `${page}\n`);
else if (readFileSync(OUTPUT_PATH, 'utf8') !== `${page}\n`)
  throw new Error(`${OUTPUT_PATH} is outdated: run "npm run reference".`);
