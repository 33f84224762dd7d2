// The source pane. Text from the project reaches the page only through textContent, or by cloning what is escaped.
"use strict";

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const sources = JSON.parse(one("#sources").textContent);
const code = one("#code");
const AROUND_A_KEY_LINE = 3;
const SHORTEST_FOLD = 5;
let openFile = null;

function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/** A line is a list of runs, and the first character of a run is its colour. */
const textOf = (runs) => runs.map((run) => run.slice(1)).join("");

function sourceLine(runs, index) {
  const line = element("div");
  line.dataset.line = index + 1;
  line.append(...runs.map((run) => (run[0] === " " ? run.slice(1) : element("span", run[0], run.slice(1)))));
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
    file.lines.forEach((runs, index) => code.append(sourceLine(runs, index)));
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
