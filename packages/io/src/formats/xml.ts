import { InputError } from '@itemwise/schemas';
import { Parser } from 'htmlparser2';

const MAX_DEPTH = 100;
const MAX_ELEMENT_COUNT = 500_000;

/** Names have no namespace prefix. */
export interface XmlElement {
  name: string;
  attributes: Record<string, string | undefined>;
  children: XmlElement[];
  text: string;
}

const stripPrefix = (name: string): string => name.slice(name.indexOf(':') + 1);

/** Parses a small document. Only character references and XML's five predefined entities are expanded. */
export function parseXml(file: string, xml: string): XmlElement {
  const root: XmlElement = { name: '', attributes: {}, children: [], text: '' };
  const stack = [root];
  let elementCount = 0;
  const throwMalformed = (): never => {
    throw new InputError({ file, code: 'xml-malformed' });
  };
  const parser: Parser = new Parser(
    {
      onopentag(name, prefixedAttributes) {
        const attributes = Object.fromEntries(
          Object.entries(prefixedAttributes).map(([key, value]) => [stripPrefix(key), value]),
        );
        const element = { name: stripPrefix(name), attributes, children: [], text: '' };
        stack[stack.length - 1].children.push(element);
        if (stack.push(element) > MAX_DEPTH || ++elementCount > MAX_ELEMENT_COUNT) throwMalformed();
      },
      ontext(text) {
        stack[stack.length - 1].text += text;
      },
      onclosetag(_, isImplied) {
        // The parser also implies the end of a self-closing element.
        if (isImplied && !xml.startsWith('/>', parser.endIndex - 1)) throwMalformed();
        stack.pop();
      },
      onprocessinginstruction(name) {
        if (/^!(doctype|entity)/i.test(name)) throw new InputError({ file, code: 'xml-doctype' });
      },
    },
    { xmlMode: true },
  );
  parser.write(xml);
  if (stack.length > 1) throwMalformed();
  parser.end();
  return root;
}

/** The descendants of `parent` at the path `names`. */
export function selectElements(parent: XmlElement, ...names: string[]): XmlElement[] {
  return names.reduce(
    (elements, name) => elements.flatMap(({ children }) => children.filter((child) => child.name === name)),
    [parent],
  );
}
