// The source pane. Text from the project reaches the page only through textContent, or by cloning what is escaped.
"use strict";

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const code = one("#code");
const AROUND_A_KEY_LINE = 3;
const SHORTEST_FOLD = 5;
const KEYWORDS = `and as assert async await break case catch class const continue def defer elif else enum except export
  finally fn for from func function go if impl import in interface is let loop match new not or package pub raise range
  return select struct switch throw try type use var while with yield`;
const TEXTS = /"""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`/;
let sources = [];
let openFile = null;

/** The page holds its source files compressed. */
async function unpackSources() {
  const packed = atob(one("#sources").textContent);
  const bytes = new Uint8Array(packed.length).map((_, index) => packed.charCodeAt(index));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  sources = await new Response(stream).json();
  for (const file of sources) file.lines = file.text.replace(/\n$/, "").split("\n");
}

function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/** Each line as runs of text, with the colour of a comment, a string, a keyword or a number. */
function coloured({ path, text }) {
  const comment = /\.(pyi?|rb|sh|toml|ya?ml)$/.test(path) ? /#.*/ : /\/\/.*|\/\*[^]*?\*\//;
  const words = KEYWORDS.split(/\s+/).join("|");
  const runs = new RegExp(`(${comment.source})|(${TEXTS.source})|\\b(${words})\\b|\\b(\\d[\\w.]*)|\\w+|[^]`, "g");
  const lines = [[]];
  for (const [run, ...groups] of text.replace(/\n$/, "").matchAll(runs)) {
    const colour = "cskn"[groups.findIndex(Boolean)];
    run.split("\n").forEach((piece, index) => {
      if (index) lines.push([]);
      lines.at(-1).push(colour ? element("span", colour, piece) : piece);
    });
  }
  return lines;
}

function sourceLine(runs, index) {
  const line = element("div");
  line.dataset.line = index + 1;
  runs.forEach((run) => line.append(run));
  line.normalize();
  line.style.setProperty("--indent", `${Math.min(24, /^ */.exec(line.textContent)[0].length + 4)}ch`);
  line.classList.toggle("dense", /\S{40}/.test(line.textContent));
  return line;
}

/** `data-at` is a file's number, the first and last cited line, and then the key lines of a long citation. */
function citationOf(link) {
  const [number, start, end, ...keys] = link.dataset.at.split(",").map(Number);
  return { file: sources[number], start, end, keys };
}

const nameOf = ({ file, start, end }) => file.path + (start ? `:${start}` : "") + (end > start ? `-${end}` : "");

function citationNamed(name) {
  const [, path, start = 0, end = start] = /^(.*?)(?::(\d+)(?:-(\d+))?)?$/s.exec(name);
  const file = sources.find((source) => source.path === path);
  return file && { file, start: Number(start), end: Number(end), keys: [] };
}

function fold(lines) {
  const button = element("button", "fold", `Show ${lines.length} more lines`);
  lines.forEach((line) => (line.hidden = true));
  lines[0].before(button);
  button.addEventListener("click", () => {
    lines.forEach((line) => (line.hidden = false));
    button.remove();
    code.focus({ preventScroll: true });
  });
}

function clearSource() {
  code.replaceChildren();
  openFile = null;
  one("#path").textContent = "Choose a claim to see its source";
}

function showSource(citation) {
  const { file, start, end, keys } = citation;
  if (file !== openFile) {
    code.replaceChildren();
    coloured(file).forEach((runs, index) => code.append(sourceLine(runs, index)));
    openFile = file;
  }
  all(".fold", code).forEach((button) => button.remove());
  all(".cited, [hidden]", code).forEach((line) => {
    line.classList.remove("cited", "key");
    line.hidden = false;
  });
  const lines = [...code.children];
  const cited = lines.slice(Math.max(0, start - 1), end);
  const marked = keys.length ? keys.map((number) => lines[number - 1]) : cited.length > 20 ? cited.slice(0, 1) : cited;
  cited.forEach((line) => line.classList.add("cited"));
  marked.forEach((line) => line.classList.add("key"));
  one("#path").textContent = nameOf(citation);
  if (!marked.length) return void (code.scrollTop = 0);

  const height = () => marked.at(-1).offsetTop + marked.at(-1).offsetHeight - marked[0].offsetTop;
  if (height() > code.clientHeight * 0.8) {
    keys.slice(1).forEach((number, index) => {
      const gap = lines.slice(keys[index] + AROUND_A_KEY_LINE, Math.max(0, number - 2));
      if (gap.length >= SHORTEST_FOLD) fold(gap);
    });
  }
  code.scrollTop = marked[0].offsetTop - Math.max(8, (code.clientHeight - height()) / 3);
}
