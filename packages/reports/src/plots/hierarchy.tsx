import { sum } from '@itemwise/numerics';
import { formatSeries, truncateText, type Attribute, type Hierarchy } from '@itemwise/schemas';
import { arrow, rect, ruleX, text, type Arrow, type PlotOptions } from '@observablehq/plot';
import type { ReactNode } from 'react';
import { Figure } from './figure';
import { ACCENT_COLOR, PLOT_WIDTH, TEXT_COLOR } from './theme';

// Sizes in pixels: an attribute's box, its cell in the layout, and the cell of a dummy node.
const BOX_SIZE = { width: 116, height: 44 };
const CELL_SIZE = { width: 130, height: 84 };
const DUMMY_NODE_WIDTH = 24;

export function getPrerequisites(attribute: string, hierarchy: Hierarchy): string[] {
  return hierarchy.filter((link) => link.attribute === attribute).map(({ prerequisite }) => prerequisite);
}

/** Sorts `names` topologically into layers, so that each attribute is below all its prerequisites. */
function assignLayers(names: string[], hierarchy: Hierarchy): string[][] {
  const layers: string[][] = [];
  let remaining = names;
  while (remaining.length > 0) {
    const dependents = remaining.filter((name) =>
      getPrerequisites(name, hierarchy).some((other) => remaining.includes(other)),
    );
    const blocked = dependents.length < remaining.length ? dependents : [];
    layers.push(remaining.filter((name) => !blocked.includes(name)));
    remaining = blocked;
  }
  return layers;
}

/** An attribute or, without `name`, a dummy node that routes an edge through a layer. `x` is relative to the centre. */
interface LayoutNode {
  name?: string;
  layer: number;
  x: number;
  parents: LayoutNode[];
}

const getWidth = ({ name }: LayoutNode): number => (name === undefined ? DUMMY_NODE_WIDTH : CELL_SIZE.width);
const getTop = ({ layer }: LayoutNode): number => 4 + CELL_SIZE.height * layer;
const getBottom = (node: LayoutNode): number => getTop(node) + BOX_SIZE.height;
const getBarycenter = ({ parents }: LayoutNode): number => sum(parents.map(({ x }) => x)) / Math.max(1, parents.length);

/** A layered graph layout. Each layer is ordered by the barycentre of its nodes' parents, to reduce edge crossings. */
function computeLayout(names: string[], hierarchy: Hierarchy): LayoutNode[] {
  const layers = assignLayers(names, hierarchy).map((layerNames, layer) =>
    layerNames.map((name): LayoutNode => ({ name, layer, x: 0, parents: [] })),
  );
  const boxes = layers.flat();
  for (const box of boxes) {
    box.parents = boxes
      .filter(({ name = '' }) => getPrerequisites(box.name ?? '', hierarchy).includes(name))
      .map((source) => {
        let parent = source;
        for (let layer = source.layer + 1; layer < box.layer; layer++) {
          parent = { layer, x: 0, parents: [parent] };
          layers[layer].push(parent);
        }
        return parent;
      });
  }
  for (const nodes of layers) {
    let offset = -sum(nodes.map(getWidth)) / 2;
    for (const node of nodes.sort((left, right) => getBarycenter(left) - getBarycenter(right))) {
      node.x = offset + getWidth(node) / 2;
      offset += getWidth(node);
    }
  }
  return layers.flat();
}

function createIncomingEdges(targets: LayoutNode[], headLength: number): Arrow {
  return arrow(
    targets.flatMap((target) =>
      target.parents.map((source) => ({ x1: source.x, y1: getBottom(source), x2: target.x, y2: getTop(target) })),
    ),
    { x1: 'x1', y1: 'y1', x2: 'x2', y2: 'y2', headLength, stroke: TEXT_COLOR },
  );
}

export function HierarchyPlot({
  attributes,
  hierarchy,
}: {
  attributes: readonly Attribute[];
  hierarchy: Hierarchy;
}): ReactNode {
  const names = attributes.map(({ name }) => name);
  const nodes = computeLayout(names, hierarchy);
  const width = Math.max(PLOT_WIDTH, ...nodes.map((node) => 2 * node.x + getWidth(node)));
  const boxes = nodes.filter(({ name }) => name !== undefined);
  const dummyNodes = nodes.filter(({ name }) => name === undefined);
  const options: PlotOptions = {
    width,
    height: Math.max(...nodes.map(getBottom)) + 4,
    x: { domain: [-width / 2, width / 2], range: [0, width], axis: null },
    y: { type: 'identity', axis: null },
    marks: [
      createIncomingEdges(boxes, 8),
      createIncomingEdges(dummyNodes, 0),
      ruleX(dummyNodes, { x: 'x', y1: getTop, y2: getBottom, stroke: TEXT_COLOR, strokeWidth: 1.5 }),
      rect(boxes, {
        x1: ({ x }) => x - BOX_SIZE.width / 2,
        x2: ({ x }) => x + BOX_SIZE.width / 2,
        y1: getTop,
        y2: getBottom,
        fill: '#eaf2fa',
        stroke: ACCENT_COLOR,
        rx: 6,
      }),
      text(boxes, {
        x: 'x',
        y: (box) => getTop(box) + BOX_SIZE.height / 2,
        text: ({ name }) => truncateText(name, 44).replace(/\S{15}(?=\S)/g, '$&\u00ad'),
        lineWidth: 8.5,
      }),
    ],
  };
  const edgeDescription = names
    .filter((name) => getPrerequisites(name, hierarchy).length > 0)
    .map((name) => `${name} needs ${formatSeries(getPrerequisites(name, hierarchy))}.`)
    .join(' ');
  return (
    <Figure title="Hierarchy of skills" altText={edgeDescription || 'No skill needs another.'} options={options}>
      {edgeDescription ? 'An arrow runs from a skill to one that builds on it.' : 'No skill needs another.'}
    </Figure>
  );
}
