const ROW = 30;
const LEFT = 175;
const PANEL = 290;
const BAR = 230;
const TITLES = ['One ID in each millisecond', 'Bursts of 1,000 IDs'];

/** An SVG of `{ name, ns }` rows, with the first in colour. `ns` has a figure for each title. */
export function chart(rows) {
  const longest = Math.max(...rows.flatMap(({ ns }) => ns));
  const height = 84 + rows.length * ROW;
  const lines = rows.map(({ name, ns }, at) => {
    const y = 44 + at * ROW;
    const bars = ns.map((value, panel) => {
      const [x, width] = [LEFT + panel * PANEL, Math.round((value / longest) * BAR)];
      return `<rect x="${x}" y="${y}" width="${width}" height="20" rx="3" fill="${at === 0 ? '#0969da' : '#afb8c1'}"/>
    <text x="${x + width + 8}" y="${y + 15}">${Math.round(value)}</text>`;
    });
    return `<g font-weight="${at === 0 ? 700 : 400}">
    <text x="${LEFT - 10}" y="${y + 15}" text-anchor="end">${name}</text>
    ${bars.join('\n    ')}
  </g>`;
  });
  const titles = TITLES.map((title, at) => `<text x="${LEFT + at * PANEL}" y="28">${title}</text>`);
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 ${height}" width="760" font-family="system-ui, sans-serif" font-size="14" fill="#1f2328">
  <rect width="760" height="${height}" rx="6" fill="#fff"/>
  ${[...titles, ...lines].join('\n  ')}
  <text x="${LEFT}" y="${height - 16}" fill="#59636e">Nanoseconds for one ID as a string. Shorter is faster.</text>
</svg>
`;
}
