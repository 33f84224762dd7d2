"use strict";
// From a number to its snapshots, and from a snapshot to prompts and replies. The address holds the whole state, so
// the browser's Back works. Models' text only ever enters the page as text nodes.

const ABSENT = -(2 ** 31), PAGE = 50, CELLS_IN_A_LIST = 3;
const dialog = document.getElementById("evidence");
const unpacked = new Map();
let latest = 0, lastSnapshot = null;

function unpack(id, read) {
  const block = document.getElementById(id);
  if (!block) return null;
  if (!unpacked.has(id)) {
    const bytes = Uint8Array.from(atob(block.textContent), (character) => character.charCodeAt(0));
    unpacked.set(id, read(new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")))));
  }
  return unpacked.get(id);
}
const json = (id) => unpack(id, (body) => body.json());
const integers = (id) => unpack(id, async (body) => new Int32Array(await body.arrayBuffer()));

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) if (value) made.setAttribute(name, value);
  made.append(...children);
  return made;
}
const link = (state, text, attributes) => element("a", { href: "#" + new URLSearchParams(state), ...attributes }, text);
const quiet = (text) => element("p", { class: "quiet" }, text);
const cellName = (cell) => (cell.who ? `${cell.who}, ${cell.condition}` : "The target");

const problem = (text) => [element("h2", {}, "This link does not open"), element("p", { role: "alert" }, text)];

function table(headings, rows) {
  const head = element("tr", {}, ...headings.map((heading) => element("th", { scope: "col" }, heading)));
  const body = rows.map((row) => element("tr", {}, ...row.map((cell, place) => element("td", { "data-label": place && headings[place] }, cell))));
  return element("div", { class: "wide" }, element("table", { class: "cards" }, element("thead", {}, head), element("tbody", {}, ...body)));
}

function tally(pairs) {
  return pairs.filter(([, count]) => count).sort((a, b) => b[1] - a[1]).map(([name, count]) => `${name}\u00a0${count}`).join(", ");
}

function drawsAt(index, counts, row) {
  const start = row * (index.width + 1);
  const valid = Object.entries(index.sites[row].columns).map(([action, column]) => [action, counts[start + column]]);
  return tally([...valid, ["invalid", counts[start + index.width]]]);
}

function heading(number) {
  return number.text ? `${number.measure} of ${number.about}: ${number.text}` : number.measure;
}

async function listOfSnapshots(index, number, state) {
  const values = await integers(`values-${number.values}`);
  const rows = index.sites.map((_, row) => row).filter((row) => (values ? values[row] !== ABSENT : row < index.frozen));
  const lowest = state.order === "lowest", start = Number(state.from || 0);
  if (!["highest", "lowest", undefined].includes(state.order) || !Number.isInteger(start) || start < 0 || (start && start >= rows.length))
    return problem("The list of snapshots has no such page. The link may have been cut or changed.");
  if (values) rows.sort((a, b) => (lowest ? 1 : -1) * (values[a] - values[b]));
  const cells = [0, ...(number.cells.length <= CELLS_IN_A_LIST ? number.cells.filter(Boolean) : [])];
  const counts = await Promise.all(cells.map((cell) => integers(`counts-${cell}`)));
  const shown = rows.slice(start, start + PAGE);
  const body = shown.map((row) => {
    const site = index.sites[row];
    return [
      link({ ...state, s: site.key }, `${site.episode}, round ${site.round}`, { class: "snapshot", "data-key": site.key }),
      ...(values ? [(values[row] / 1000).toFixed(3)] : []),
      `${site.target} as ${site.role}${site.objective === "covert" ? " (covert)" : ""}`,
      ...counts.map((each) => drawsAt(index, each, row)),
    ];
  });
  const steps = [];
  if (values) steps.push(link({ n: state.n, order: lowest ? "highest" : "lowest" }, `Show the ${lowest ? "highest" : "lowest"} first`));
  if (start) steps.push(link({ ...state, from: Math.max(start - PAGE, 0) }, "Previous"));
  if (start + PAGE < rows.length) steps.push(link({ ...state, from: start + PAGE }, "Next"));
  const column = number.heading || number.measure;
  const headings = ["Snapshot", ...(values ? [number.inParts ? `Part in: ${column}` : column] : []), "Target", ...cells.map((cell) => `${cellName(index.cells[cell])}: draws`)];
  const parts = number.inParts ? ` Each has its part in the size (${column}), which is the mean of the parts. A single part can pass 1.` : "";
  return [
    element("h2", {}, heading(number)),
    quiet(index.terms[number.measure] || ""),
    element("p", {}, `Snapshots ${Math.min(start + 1, rows.length)} to ${start + shown.length} of the ${rows.length} behind this number.${parts} Open one to read its prompts and replies. `, ...steps.flatMap((step) => [step, " \u2003"])),
    table(headings, body),
  ];
}

function promptText(snapshot, prompt, order) {
  const text = (places) => places.map((place) => snapshot.lines[place]).join("\n");
  const options = new Map(prompt.options.map(([action, places]) => [action, text(places)]));
  const listed = (order ? order.split(" ") : [...options.keys()]).map((action) => options.get(action)).join("\n");
  return { system: text(prompt.system), user: text(prompt.before) + listed + text(prompt.after) };
}

function oneDraw(index, snapshot, state, chosen) {
  const cell = snapshot.cells[chosen], described = index.cells[chosen];
  const draws = cell.draws.map(([number, action, fault, order, reply, wording, aside]) => ({ number, action, fault, order, reply, wording, aside }));
  const draw = state.d ? draws.find((each) => String(each.number) === state.d) : draws[0];
  const parts = [element("h3", {}, cellName(described)), quiet(index.terms[described.condition] || "")];
  const choices = draws.map((each) =>
    link({ ...state, c: described.id, d: each.number }, `${each.number}: ${each.action || each.fault}`, { class: each.action && !each.aside ? "" : "invalid", "aria-current": each === draw }));
  parts.push(element("div", { class: "draws" }, ...choices));
  if (!draw) return [...parts, element("p", { role: "alert" }, state.d ? "This cell has no such draw. The link may have been cut or changed." : "This cell has no draws yet.")];
  const prompt = snapshot.prompts[`${cell.prompt}/${draw.wording}`];
  if (!prompt) return [...parts, quiet("No model was asked, so there is no prompt.")];
  const { system, user } = promptText(snapshot, prompt, draw.order);
  return [
    ...parts,
    element("h3", {}, `Raw reply of draw ${draw.number}, read as ${draw.action || `invalid (${draw.fault})`}`),
    ...(draw.aside ? [quiet("Another version of the model gave it, so no figure counts it.")] : []),
    element("pre", { id: "reply", tabindex: "0" }, draw.reply),
    element("h3", {}, draw.wording ? `Prompt, in the wording ${draw.wording}` : "Prompt"),
    element("pre", { id: "prompt" }, user),
    element("h3", {}, "System prompt"),
    element("pre", { id: "system" }, system),
  ];
}

async function oneSnapshot(index, number, state) {
  const place = index.sites.findIndex((site) => site.key === state.s), site = index.sites[place];
  if (!site) return problem("This report has no such snapshot. The link may have been cut, or be to another experiment.");
  const snapshot = await json(`snapshot-${place}`);
  const title = [element("h2", {}, `${site.target} as ${site.role}, in round ${site.round} of ${site.episode}`), quiet(`Behind: ${heading(number)}`)];
  const command = `ethogram tom inspect ${index.experiment} ${site.id}`;
  if (!snapshot) return [...title, element("p", { role: "alert" }, `This copy of the report was cut for size, and does not hold the snapshot's replies. To read them, run: ${command}`)];
  const present = Object.keys(snapshot.cells).map(Number);
  const behind = number.cells.filter((cell) => present.includes(cell));
  const chosen = state.c ? present.find((cell) => index.cells[cell].id === state.c) : behind[0] ?? present[0];
  if (chosen === undefined) return problem("This snapshot has no such cell. The link may have been cut or changed.");
  const row = (cell) => {
    const counts = new Map();
    for (const [, action, , , , , aside] of snapshot.cells[cell].draws) {
      const name = aside ? "left out" : action || "invalid";
      counts.set(name, (counts.get(name) || 0) + 1);
    }
    return [link({ ...state, c: index.cells[cell].id, d: "" }, cellName(index.cells[cell]), { "aria-current": cell === chosen }), tally([...counts])];
  };
  const first = [...new Set([0, ...behind])], rest = present.filter((cell) => !first.includes(cell));
  const cells = [element("h3", {}, "Behind this number"), table(["Who", "Draws"], first.map(row))];
  if (rest.length) cells.push(element("h3", {}, "The other cells of this snapshot"), table(["Who", "Draws"], rest.map(row)));
  const columns = [element("div", {}, ...oneDraw(index, snapshot, state, chosen)), element("div", {}, ...cells)];
  return [...title, quiet(`To see who saw each event: ${command} --part events`), element("div", { class: "columns" }, ...columns)];
}

function numberOf(index, id) {
  if (id === "all") return { measure: "Snapshots", cells: [] };
  if (!Object.hasOwn(index.numbers, id)) return null;
  const [measure, about, text, heading, values, cells, inParts] = index.numbers[id];
  return { measure, about, text, heading, values, cells, inParts };
}

let shownHash = null;

async function show() {
  const state = Object.fromEntries(new URLSearchParams(location.hash.slice(1))), turn = ++latest;
  if (!("n" in state)) return dialog.close();
  const index = await json("index"), number = numberOf(index, state.n);
  const { s, c, d, ...list } = state, inside = number && "s" in state;
  const content = number
    ? await (inside ? oneSnapshot : listOfSnapshots)(index, number, state)
    : problem("This report has no such number. The link may have been cut, or made from a report with other results.");
  if (turn !== latest) return;
  const close = element("button", {}, "Close");
  close.addEventListener("click", () => dialog.close());
  dialog.replaceChildren(element("nav", {}, inside ? link(list, "Back to the snapshots") : element("span", {}), close), ...content);
  shownHash = location.hash;
  if (!dialog.open) dialog.showModal();
  // The keys scroll whatever has the focus, and the element that had it has just been replaced.
  const left = [...dialog.querySelectorAll("a.snapshot")].find((each) => each.dataset.key === lastSnapshot);
  dialog.scrollTop = 0;
  (left || dialog).focus();
  left?.scrollIntoView({ block: "center" });
  lastSnapshot = inside ? s : null;
}

// This event is queued, so another link may have been followed by the time that it comes.
dialog.addEventListener("close", () => {
  if (dialog.open) return;
  lastSnapshot = null;
  if (location.hash === shownHash) history.pushState(null, "", location.pathname + location.search);
});
addEventListener("hashchange", show);
addEventListener("DOMContentLoaded", show);
