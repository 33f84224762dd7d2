// Search over everything on the page, its source included.

const MOST_IN_A_GROUP = 12;
const NEAR = 0.7; // of the best claim's score
const ASKING = /^(?:an?|the|is|are|do(?:es)?|can|it|i|my|of|to|in|if|what|why|when|where|which|how|happens)$/i;
const GROUPS = [
  ["Behaviours", "#behaviours .card"],
  ["Claims", "section.home .claim.written"],
  ["Settings", "#settings .setting"],
  ["State", "#state tbody tr"],
  ["Other code", "#reference [data-item]"],
];
let entries = null;

/** `costLimit`, `cost_limit`, `--cost-limit` and "Cost limit" all become " cost limit". */
function plain(text) {
  const words = text.replace(/(\p{Ll}|\d)(\p{Lu})/gu, "$1 $2").toLowerCase().match(/[\p{L}\p{N}]+/gu);
  return ` ${(words ?? []).join(" ")}`;
}

/** Each quoted phrase or other word. It starts where a word does, and may be typed without its gaps or with an ending. */
function termsOf(query) {
  const stem = (word) => word.replace(/(?<=^\p{Ll}{4,})(?:ing|ed|es|e|s)$/u, "");
  const every = [...query.matchAll(/["“”]([^"“”]*)["“”]?|(\S+)/g)];
  const telling = every.filter(([word]) => every.length < 4 || !ASKING.test(word));
  const typed = telling.map((found) => plain(found[1] ?? stem(found[2])));
  return typed.filter((term) => term.trim()).map((term) => new RegExp(` ${[...term.replaceAll(" ", "")].join(" ?")}`, "u"));
}

function entryOf(group, node) {
  const name = one("[data-name]", node) ?? one("p", node) ?? node;
  const paths = new Set(all("[data-at]", node).map((link) => citationOf(link).file.path));
  const about = node.matches(".claim") ? one("h1", node.closest("section")) : one("[data-note]", node);
  const rest = node.matches("tr") ? "" : (about?.textContent ?? "");
  return { group, node, name, title: plain(name.textContent), text: plain(`${name.textContent} ${rest} ${[...paths]}`) };
}

function resultOf({ node, name }) {
  const link = element("a", "result");
  const section = node.closest("section");
  const label = element("span");
  label.append(...[...name.childNodes].map((child) => child.cloneNode(true)));
  link.href = node.matches("a") ? node.getAttribute("href") : addressOf(node);
  const where = node.matches(".claim") ? one("h1", section) : one("[data-note]", node);
  link.append(label, element("small", "", where?.textContent ?? ""));
  return link;
}

function sourceResult(query, file, line = 0) {
  const link = element("a", "result");
  const at = nameOf({ file, start: line, end: line });
  link.href = address("search", { q: query, at });
  link.append(element("code", "", line ? file.lines[line - 1].trim().slice(0, 200) : file.path));
  if (line) link.append(element("small", "", at));
  return link;
}

/** The claims that have much of a question. A term counts for more the fewer claims have it. */
function nearest(terms, shown) {
  const claims = entries.filter(({ group }) => group === "Claims");
  const holders = terms.map((term) => new Set(claims.filter(({ text }) => term.test(text))));
  const held = (claim) => holders.filter((having) => having.has(claim));
  const score = (claim) => held(claim).reduce((sum, having) => sum + Math.log(claims.length / having.size), 0);
  const near = claims.filter((claim) => held(claim).length > 1 && !shown.includes(claim));
  const best = Math.max(...near.map(score));
  return near.filter((claim) => score(claim) >= NEAR * best).sort((a, b) => score(b) - score(a));
}

/** Each group's title, its matches, and how to show one. */
function groupsFor(query) {
  entries ??= GROUPS.flatMap(([group, selector]) => all(selector).map((node) => entryOf(group, node)));
  const terms = termsOf(query);
  const has = (text) => terms.length > 0 && terms.every((term) => term.test(text));
  const whole = plain(query);
  const rank = ({ title }) => (title === whole ? 0 : title.includes(whole) ? 1 : has(title) ? 2 : 3);
  const found = entries.filter((entry) => has(entry.text)).sort((a, b) => rank(a) - rank(b));
  const groups = GROUPS.map(([title]) => [title, found.filter((entry) => entry.group === title), resultOf]);
  const isNamed = ([, [first]]) => Number(first?.title === whole);
  const near = terms.length > 2 ? nearest(terms, found) : [];
  groups.splice(2, 0, ["Claims with some of these words", near, resultOf]);
  groups.sort((a, b) => isNamed(b) - isNamed(a));

  const [, path, line] = /^(.*?)(?::(\d+)(?:-\d+)?)?$/s.exec(query.trim().replaceAll("\\", "/").toLowerCase());
  const files = path.length > 2 ? sources.filter((file) => file.path.toLowerCase().includes(path)) : [];
  const inFile = (file) => sourceResult(query, file, line <= file.lines.length ? Number(line) : 0);
  groups.splice(/[./]/.test(path) ? 0 : groups.length, 0, ["Files", files, inFile]);

  const lines = [];
  for (const file of whole.length > 3 ? sources : []) {
    file.plain ??= file.lines.map(plain);
    file.plain.forEach((text, index) => has(text) && lines.push([file, index + 1]));
  }
  return [...groups, ["Source", lines, ([file, number]) => sourceResult(query, file, number)]];
}

function showResults(title, groups) {
  const count = groups.reduce((sum, [, found]) => sum + found.length, 0);
  const tally = count ? `${count.toLocaleString("en")} found.` : "Nothing matches. Try fewer words, or part of a name.";
  const parts = [element("h1", "", title), element("p", "muted", tally)];
  parts[1].setAttribute("role", "status");
  for (const [name, found, show] of groups.filter(([, found]) => found.length)) {
    const heading = element("h2", "", name);
    const list = element("div", "results");
    heading.append(element("small", "", found.length.toLocaleString("en")));
    list.append(...found.slice(0, MOST_IN_A_GROUP).map(show));
    parts.push(heading, list);
    if (found.length > MOST_IN_A_GROUP) {
      const more = element("button", "more", `Show ${(found.length - MOST_IN_A_GROUP).toLocaleString("en")} more`);
      more.addEventListener("click", () => {
        found.slice(MOST_IN_A_GROUP).forEach((match) => list.append(show(match)));
        list.children[MOST_IN_A_GROUP].focus();
        more.remove();
      });
      parts.push(more);
    }
  }
  one("#results").replaceChildren(...parts);
}
