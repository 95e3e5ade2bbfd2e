/* Where nodes go: all repel each other, edges pull like springs, and the middle draws them in. */

const SPRING = 70;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/* On a spiral, so that the same graph always gives the same picture. */
export function scatter(nodes, centre = { x: 0, y: 0 }) {
  nodes.forEach((node, at) => {
    const radius = 18 * Math.sqrt(at + 0.5);
    node.x = centre.x + radius * Math.cos(at * GOLDEN_ANGLE);
    node.y = centre.y + radius * Math.sin(at * GOLDEN_ANGLE);
    node.vx = node.vy = 0;
  });
}

/* One step at a heat from 1 down to 0. `aspect` is the width of the picture over its height. */
export function step(nodes, edges, heat, aspect) {
  for (let i = 0; i < nodes.length; i++) {
    const a = nodes[i];
    for (let j = 0; j < i; j++) {
      const b = nodes[j];
      const dx = a.x - b.x || 0.1, dy = a.y - b.y;
      const push = (220 * heat) / Math.max(dx * dx + dy * dy, 100);
      a.vx += dx * push;
      a.vy += dy * push;
      b.vx -= dx * push;
      b.vy -= dy * push;
    }
  }
  for (const { from, to } of edges) {
    const dx = to.x - from.x, dy = to.y - from.y, length = Math.hypot(dx, dy) || 1;
    // Weaker between hubs, or a site's menu would pull all its pages into one knot.
    const pull = (heat * (length - SPRING)) / length / Math.min(from.degree, to.degree);
    const share = from.degree / (from.degree + to.degree);
    to.vx -= dx * pull * share;
    to.vy -= dy * pull * share;
    from.vx += dx * pull * (1 - share);
    from.vy += dy * pull * (1 - share);
  }
  for (const node of nodes) {
    node.vx = node.pinned ? 0 : 0.6 * (node.vx - (0.06 * heat * node.x) / aspect);
    node.vy = node.pinned ? 0 : 0.6 * (node.vy - 0.06 * heat * node.y * aspect);
    node.x += node.vx;
    node.y += node.vy;
  }
}

/* The closest node in a direction, where going sideways counts double. */
export function towards(nodes, start, [dx, dy]) {
  let best, least = Infinity;
  for (const node of nodes) {
    const ahead = (node.x - start.x) * dx + (node.y - start.y) * dy;
    const cost = ahead + 2 * Math.abs((node.x - start.x) * dy - (node.y - start.y) * dx);
    if (ahead > 0 && cost < least) [best, least] = [node, cost];
  }
  return best;
}
