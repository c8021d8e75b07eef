// Times and numbers as an operator reads them, in the browser's own zone.

export const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
export const counted = (count, one) => `${count} ${one}${count === 1 ? "" : "s"}`;
export const percent = (chance) => (chance > 0.99 ? "over 99%" : chance < 0.01 ? "under 1%" : `${Math.round(100 * chance)}%`);
export const sentence = (text) => text[0].toUpperCase() + text.slice(1);

export function howLong(seconds) {
  const [minutes, rest] = [Math.floor(Math.round(seconds) / 60), Math.round(seconds) % 60];
  const parts = [[Math.floor(minutes / 60), "h"], [minutes % 60, "min"], [minutes < 60 ? rest : 0, "s"]];
  return parts.filter(([count]) => count).flat().join(" ") || "0 s";
}

export const stay = ({ start, end }) => howLong((new Date(end) - new Date(start)) / 1000);
