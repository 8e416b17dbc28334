// Connects the page's buttons, menus and boxes to the playground, and opens it.

const page = new Playground();
page.lanes = [0, 1].map((place) => new Lane(place, page));

function standardised({ points, across, up }) {
  const columns = columnsOf(points).map(moments);
  const scaled = (point) => [
    ...columns.map(([mean, spread], j) => nearestMultiple((point[j] - mean) / (spread || 1), 0.01)), point[2],
  ];
  const named = (name) => `${[...name.replace(/ \(scaled\)$/, "")].slice(0, longestName - 9).join("")} (scaled)`;
  return { points: points.map(scaled), across: named(across), up: named(up), start: ZEROS };
}

function takeTypedPoints() {
  const take = () => page.replace({ points: readPoints(byId("typed").value.split("\n")) });
  if (!(byId("refusal").textContent = refusalOf(take))) byId("typing").close();
}

function download() {
  const href = `data:text/csv;charset=utf-8,${encodeURIComponent(writeCsv(page.state))}`;
  Object.assign(element("a", []), { href, download: "points.csv" }).click();
}

async function copyLink() {
  page.saveNow();
  const limit = location.protocol === "file:" ? " Others cannot open it until the page is on a web site." : "";
  try {
    await navigator.clipboard.writeText(location.href);
    page.warn(`The link is copied. It opens this page with these points and settings, at this step.${limit}`, true);
  } catch {
    page.warn(`This browser would not copy the link. Copy it from the address bar.${limit}`, true);
  }
}

function setTheme(isDark) {
  document.documentElement.classList.toggle("dark", isDark);
  byId("theme").ariaPressed = isDark;
  if (!page.state) return;
  page.showTools();
  page.redraw();
}

const chooseTool = (tool) => () => {
  page.tool = tool;
  page.showTools();
};

const actions = {
  first: () => page.goTo(0),
  back: () => page.goTo(page.run.visits - 1),
  play: () => page.toggle(),
  forward: () => page.goTo(page.run.visits + 1),
  update: () => page.goToUpdate(),
  last: () => page.goToEnd(),
  compare: () => {
    const { rules, race } = page.state;
    const second = rules[1] ?? { name: rules[0].name === "classic" ? "adaline" : "classic", setting: null };
    page.change({ rules: rules[1] && !race ? [rules[0]] : [rules[0], second], race: 0, visits: 0 });
  },
  race: () => {
    page.change({ race: Number(!page.state.race), visits: 0 });
    page.setPlaying(Boolean(page.state.race));
  },
  negative: chooseTool("negative"), positive: chooseTool("positive"), erase: chooseTool("erase"),
  undo: () => page.undo(),
  type: () => {
    byId("typed").value = page.state.points.map((point) => point.join(", ")).join("\n");
    const [negative, positive] = [0, 1].map((label) => className(page.state, label));
    byId("typed-classes").textContent = `0 (or −1) for ${negative} and 1 for ${positive}`;
    byId("refusal").textContent = "";
    byId("typing").showModal();
  },
  "take-typed": takeTypedPoints,
  scale: () => page.replace(standardised(page.state)),
  flip: () => page.change({ start: page.state.start.map((weight) => 0 - weight), visits: 0 }),
  zero: () => page.change({ start: ZEROS, visits: 0 }),
  link: copyLink,
  csv: download,
  theme: () => setTheme(byId("theme").ariaPressed !== "true"),
  help: () => byId("helping").showModal(),
  dismiss: () => page.warn(""),
};
connectControls(document.documentElement, actions, {
  Home: actions.first, ArrowLeft: actions.back, ArrowRight: actions.forward, u: actions.update, U: actions.update,
  End: actions.last, 1: actions.negative, 2: actions.positive, 3: actions.erase, z: actions.undo, Z: actions.undo,
});

byId("presets").onchange = ({ target: { value: data } }) => {
  // Adaline's step has to suit the units of the points.
  const rules = page.state.rules.map((rule) => (rule.name === "adaline" ? { ...rule, setting: null } : rule));
  page.replace({ ...presets[data].state, data, rules });
};
byId("ties").onchange = ({ target }) => page.change({ ties: target.value });
byId("exact").onchange = ({ target }) => page.change({ exact: target.checked });
byId("proof").onchange = ({ target }) => page.change({ proof: target.checked });
ZEROS.forEach((_, j) => page.takeText(byId(`start-${j}`), (text) => {
  page.change({ start: page.state.start.with(j, readWeight(text, j)), visits: 0 });
}));
for (const dialog of document.querySelectorAll("dialog")) dialog.querySelector(".close").onclick = () => dialog.close();
byId("link").hidden = !hasAddress;

const dark = matchMedia("(prefers-color-scheme: dark)");
dark.onchange = () => setTheme(dark.matches);
setTheme(dark.matches);
addEventListener("resize", () => page.fitWords());
addEventListener("hashchange", () => page.open());
page.open();
