// Places a directed graph in layers (Sugiyama, Tagawa and Toda, 1981). No two nodes overlap, and an
// edge that skips a layer gets a lane of its own there, so it never crosses a node.
//
// It works in two directions: *along* the flow, and *across* it. A node is {id, along, across}.

const LANE = 6;
const SWEEPS = 8;

export function layout(nodes, edges, { layerGap, nodeGap }) {
  const cells = new Map(nodes.map((node) => [node.id, { ...node, before: [], after: [] }]));
  const depths = depthsOf(nodes, edges);
  const layers = Array.from({ length: Math.max(-1, ...depths.values()) + 1 }, () => []);
  for (const [id, cell] of cells) layers[depths.get(id)].push(cell);

  const chains = edges.map(({ from, to }) => {
    const chain = [cells.get(from)];
    for (let depth = depths.get(from) + 1; depth < depths.get(to); depth++) {
      chain.push({ across: LANE, before: [], after: [] });
      layers[depth].push(chain.at(-1));
    }
    chain.push(cells.get(to));
    chain.slice(1).forEach((cell, index) => {
      cell.before.push(chain[index]);
      chain[index].after.push(cell);
    });
    return chain;
  });

  untangle(layers);
  const across = align(layers, nodeGap);
  let along = 0;
  for (const layer of layers) {
    const size = Math.max(0, ...layer.map((cell) => cell.along ?? 0));
    for (const cell of layer) {
      cell.along ??= size;
      cell.start = along + (size - cell.along) / 2;
      cell.layer = [along, along + size];
    }
    along += size + layerGap;
  }
  return { cells, chains, along: Math.max(0, along - layerGap), across };
}

/** Each node's layer: after all that feed it, with a source drawn up close to what it feeds. */
function depthsOf(nodes, edges) {
  const depths = new Map(nodes.map(({ id }) => [id, 0]));
  for (let round = 0, moved = true; moved && round < nodes.length; round++) {
    moved = false;
    for (const { from, to } of edges) {
      if (depths.get(to) > depths.get(from)) continue;
      depths.set(to, depths.get(from) + 1);
      moved = true;
    }
  }
  for (const { id } of nodes) {
    const fed = edges.filter(({ from }) => from === id).map(({ to }) => depths.get(to));
    if (fed.length && !edges.some(({ to }) => to === id)) depths.set(id, Math.min(...fed) - 1);
  }
  return depths;
}

function mean(cells, key, otherwise) {
  return cells.length ? cells.reduce((total, cell) => total + cell[key], 0) / cells.length : otherwise;
}

function sweeps(layers, visit) {
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    if (sweep % 2) layers.toReversed().forEach((layer) => visit(layer, "after"));
    else layers.forEach((layer) => visit(layer, "before"));
  }
}

/** Orders each layer by where its neighbours are, which undoes most crossings. */
function untangle(layers) {
  const rank = (layer) => layer.forEach((cell, index) => (cell.rank = (index + 0.5) / layer.length));
  layers.forEach(rank);
  sweeps(layers, (layer, side) => {
    for (const cell of layer) cell.pull = mean(cell[side], "rank", cell.rank);
    rank(layer.sort((a, b) => a.pull - b.pull));
  });
}

/** Gives each cell a `middle` as near to its neighbours' as the others let it. Returns the breadth. */
function align(layers, gap) {
  for (const layer of layers) spread(layer, () => 0, gap);
  sweeps(layers, (layer, side) => spread(layer, (cell) => mean(cell[side], "middle", cell.middle), gap));
  for (const layer of layers.toReversed()) {
    spread(layer, (cell) => (cell.before.length ? cell.middle : mean(cell.after, "middle", cell.middle)), gap);
  }
  const cells = layers.flat();
  const least = Math.min(...cells.map((cell) => cell.middle - cell.across / 2));
  for (const cell of cells) cell.middle -= least;
  return Math.max(0, ...cells.map((cell) => cell.middle + cell.across / 2));
}

/** Cells that would collide join into a block, which sits at the mean of their wishes. */
function spread(layer, wish, gap) {
  const blocks = [];
  let offset = 0;
  for (const cell of layer) {
    cell.offset = offset + cell.across / 2;
    offset += cell.across + gap;
    let block = { cells: [cell], shift: wish(cell) - cell.offset };
    while (blocks.length && blocks.at(-1).shift > block.shift) {
      const above = blocks.pop();
      const cells = [...above.cells, ...block.cells];
      const shift = (above.shift * above.cells.length + block.shift * block.cells.length) / cells.length;
      block = { cells, shift };
    }
    blocks.push(block);
  }
  for (const { cells, shift } of blocks) for (const cell of cells) cell.middle = cell.offset + shift;
}
