// Where the reader is. The address holds all of it: `#section?item=ID&at=path:10-24`, or `#search?q=words`.

const [search, main, pane] = ["#search", "main", "aside"].map((selector) => one(selector));
const sections = all("main > section");
const isNarrow = () => matchMedia("(max-width: 1080px)").matches;
const STOPS = "a.result, a.card, a.setting, [data-item] a[data-at]";
let shown = null;
let listed = null;

function address(view, details = {}) {
  const readable = (text) => encodeURIComponent(text).replace(/%2F/g, "/").replace(/%3A/g, ":");
  const pairs = Object.entries(details).filter(([, value]) => value);
  const query = pairs.map(([key, value]) => `${key}=${readable(value)}`).join("&");
  return `#${readable(view)}${query && `?${query}`}`;
}

/** The address of a citation, or of an item and its first citation. */
function addressOf(node) {
  const link = node.matches("[data-at]") ? node : one("[data-at]", node);
  const item = node.closest("[data-item]")?.dataset.item;
  return address(node.closest("section").id, { item, at: link && nameOf(citationOf(link)) });
}

function currentPlace() {
  const [, view, query] = /^#?([^?]*)\??(.*)$/s.exec(location.hash);
  const details = Object.fromEntries(new URLSearchParams(query));
  return { ...details, view: new URLSearchParams(`view=${view}`).get("view") || "overview" };
}

function go(hash, { replace = false } = {}) {
  history.replaceState({ top: main.scrollTop, stop: all(STOPS, shown).indexOf(document.activeElement) }, "");
  if (replace || hash === location.hash) history.replaceState(null, "", hash);
  else history.pushState(null, "", hash);
  route();
}

function sectionFor({ view, q = "" }) {
  if (view !== "search" && view !== "stale") {
    one("#missing code").textContent = view;
    return sections.find((section) => section.id === view) ?? one("#missing");
  }
  if (listed !== view + q) {
    const stale = () => all("section.home .claim.is-stale").map((node) => entryOf("Claims", node));
    if (view === "stale") showResults("Stale claims", [["Claims", stale(), resultOf]]);
    else showResults(`“${q.trim().replace(/^"(.*)"$/, "$1")}”`, groupsFor(q));
    listed = view + q;
    main.scrollTop = 0;
  }
  return one("#results");
}

function showSection(section, { view }) {
  sections.forEach((other) => (other.hidden = other !== section));
  main.classList.add("ready");
  if (section !== shown) main.scrollTop = 0;
  shown = section;
  for (const link of all("a[data-at][href='#']", section)) link.setAttribute("href", addressOf(link));
  document.title = `${one("h1", section).textContent} · ${one(".brand").firstChild.textContent} handbook`;
  for (const link of all(".menu a")) {
    if ([address(view), section.dataset.under].includes(link.getAttribute("href"))) {
      link.setAttribute("aria-current", "page");
      link.scrollIntoView({ block: "nearest" });
    } else link.removeAttribute("aria-current");
  }
}

function filterState(kind = "") {
  all(".kinds button").forEach((button) => button.setAttribute("aria-pressed", button.value === kind));
  all("#state tbody tr").forEach((row) => (row.hidden = Boolean(kind) && row.dataset.kind !== kind));
}

/** Marks the item and citation that the address names, and gives the one to bring into view. */
function choose(section, { item, at, source }) {
  all(".chosen").forEach((old) => old.classList.remove("chosen"));
  const items = all("[data-item]", section).filter((node) => node.dataset.item === item);
  const links = (items.length ? items : [section]).flatMap((node) => all("a[data-at]", node));
  const link = links.find((candidate) => nameOf(citationOf(candidate)) === at) ?? (items.length ? links[0] : null);
  const result = at && all("a.result", section).find((node) => node.getAttribute("href") === location.hash);
  const citation = source !== "closed" && (link ? citationOf(link) : at && citationNamed(at));
  const opening = link ?? one("[data-item] a[data-at]", section) ?? one("a[data-at]", section);
  [...items, link, result].forEach((node) => node && node.classList.add("chosen"));
  for (let fold = link?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  if (link?.closest("tr")?.hidden) filterState();
  pane.classList.toggle("open", Boolean(citation));
  document.body.classList.toggle("wide", !citation && section.matches(".wide, #results"));
  if (citation) showSource(citation);
  else if (opening && !isNarrow()) showSource(citationOf(opening));
  else clearSource();
  return link || result;
}

function route() {
  const place = currentPlace();
  const [previous, section] = [shown, sectionFor(place)];
  const isTyping = document.activeElement === search && place.view === "search" && !place.at;
  if (!isTyping) search.value = place.q ?? "";
  setBrowsing(false);
  showSection(section, place);
  const chosen = choose(section, place);
  const clicked = document.activeElement.closest("svg .chosen");
  const { top, stop } = history.state ?? {};
  if (top !== undefined) main.scrollTop = top;
  else if (chosen) {
    const block = section === previous ? "nearest" : "center";
    (clicked ?? chosen.closest(".claim, .link") ?? chosen).scrollIntoView({ block });
  }
  if (!previous || isTyping || clicked) return;
  const heading = Object.assign(one("h1", section), { tabIndex: -1 });
  (all(STOPS, section)[stop] ?? (chosen || heading)).focus({ preventScroll: true });
}

function closeSource() {
  const { view, q, item, at } = currentPlace();
  const link = one("a.chosen:not(.arrow)", shown);
  if (pane.classList.contains("open")) go(address(view, { q, item, at: item && at, source: item && "closed" }));
  (link ?? (document.activeElement === code ? one(STOPS, shown) : null))?.focus();
}

function setBrowsing(isBrowsing) {
  one("#browse").setAttribute("aria-expanded", document.body.classList.toggle("browsing", isBrowsing));
}

/** Moves to the first citation of the next or previous item, and shows it if the source is already on show. */
function step(from, by) {
  const stops = all(STOPS, shown).filter((link) => link.checkVisibility());
  const itemOf = (link) => link.closest("[data-item]:not(tr)") ?? link;
  const firsts = stops.filter((link, index) => !index || itemOf(link) !== itemOf(stops[index - 1]));
  const next = firsts[firsts.findIndex((link) => itemOf(link) === itemOf(from)) + by];
  if (!next) return by < 0 && shown.id === "results" && search.focus();
  next.focus();
  if (next.dataset.at && pane.checkVisibility()) go(next.getAttribute("href"), { replace: Boolean(currentPlace().at) });
}

search.addEventListener("input", () => {
  const { view, at } = currentPlace();
  const isSearching = view === "search" && !at;
  if (search.value.trim() || isSearching) go(address("search", { q: search.value }), { replace: isSearching });
});

search.addEventListener("keydown", (event) => {
  const first = shown.id === "results" && one("a.result", shown);
  if (first && ["Enter", "ArrowDown"].includes(event.key) && !event.isComposing) {
    event.preventDefault();
    event.stopPropagation();
    first.focus();
    if (event.key === "Enter") first.click();
  }
});

document.addEventListener("click", (event) => {
  const { target } = event;
  const item = target.closest("[data-item]");
  const onItem = item && !target.closest("summary") && getSelection().isCollapsed ? one("a[data-at]", item) : null;
  const link = target.closest("a") ?? onItem;
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (link?.matches(".skip")) {
    event.preventDefault();
    Object.assign(one("h1", shown), { tabIndex: -1 }).focus();
  } else if (link?.hasAttribute("href")) {
    event.preventDefault();
    link.focus({ preventScroll: true });
    go(link.getAttribute("href"));
  } else if (target.closest(".kinds button")) filterState(target.closest("button").value);
  else if (target.id === "close") closeSource();
  else if (target.id === "browse") setBrowsing(!document.body.matches(".browsing"));
});

document.addEventListener("keydown", (event) => {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
    search.select();
  } else if (event.key === "Escape" && document.body.matches(".browsing")) {
    setBrowsing(false);
    one("#browse").focus();
  } else if (event.key === "Escape") closeSource();
  else if (event.key.toLowerCase() === "s" && event.target !== search) {
    if (!pane.checkVisibility() && event.target.matches("[data-at]")) go(event.target.getAttribute("href"));
    code.focus({ preventScroll: true });
  } else if (by && event.target.matches(STOPS)) {
    event.preventDefault();
    step(event.target, by);
  }
});

history.scrollRestoration = "manual"; // the browser would undo what `route` restores
unpackSources().then(() => {
  addEventListener("popstate", route);
  route();
});
