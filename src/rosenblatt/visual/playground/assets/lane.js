// One rule's part of the page: its settings, its board, and the words and numbers beside that.

class Lane {
  constructor(place, page) {
    this.root = byId("lane").content.firstElementChild.cloneNode(true);
    this.root.ariaLabel = ["First rule", "Second rule"][place];
    byId("lanes").append(this.root);
    this.board = new Board(this.part("board"));
    this.editor = new Editor(this.board, page);
    const choose = (rule) => page.change({ rules: page.state.rules.with(place, rule) });
    // The classic rule and the pocket share their step, which waits while another rule is tried.
    const isClassic = (name) => ["classic", "pocket"].includes(name);
    let step = null;
    this.part("rule").onchange = ({ target: { value: name } }) => {
      const before = page.state.rules[place];
      if (isClassic(before.name)) step = before.setting;
      choose({ name, setting: isClassic(name) ? step : null });
    };
    page.takeText(this.part("setting"), (text) => {
      const { name } = page.state.rules[place];
      choose({ name, setting: readSetting(name, text) });
    });
    this.part("again").onclick = () => page.change({ race: page.state.race % 1e6 + 1, visits: 0 });
    new ResizeObserver(() => page.redraw()).observe(this.board.canvas);
  }

  part(name) {
    return this.root.querySelector(`.${name}`);
  }

  showSettings(rule, points, isRace) {
    this.part("choices").hidden = isRace;
    this.part("racing").hidden = !isRace;
    this.part("thin").parentElement.hidden = isRace;
    this.part("rule").value = rule.name;
    this.part("setting-name").textContent = { step: "Step η", margin: "Margin" }[RULES[rule.name].setting];
    showText(this.part("setting"), settingOf(rule, points));
  }

  showWords(trainer, { says, sums, news }, visits) {
    const { points, mistakes, result, ending, cycle } = trainer;
    const scores = points.map((point) => trainer.score(result, point));
    const wrong = points.filter((point, row) => trainer.isMistake(scores[row], point)).length;
    const tied = scores.filter((score) => score === 0).length;
    const texts = {
      epoch: thousands(Math.ceil(visits / points.length) || 1), mistakes: thousands(mistakes),
      wrong: `${wrong} of ${points.length}`, tied, says, news: unbroken(news),
    };
    for (const [name, text] of Object.entries(texts)) this.part(name).textContent = text;
    this.part("sums").replaceChildren(...sums.map((sum) => element("li", unbroken(sum))));
    this.part("news").dataset.tone = ending === "clean" ? "good" : cycle || ending === "diverged" ? "bad" : "";
    this.#showCurve(trainer);
    this.part("thin").textContent = keptBy(trainer) ? "latest weights" : "line before";
    this.spoken = [says, ...sums, news].join(" ");
  }

  /** The share of the points that is right, over the run so far. Up is better. */
  #showCurve(trainer) {
    const { points, visits, updates } = trainer, isByEpoch = updates > CHARTED_UPDATES;
    const curve = trainer.curve.filter(([visit]) => !isByEpoch || visit % points.length === 0);
    const [first, now] = [trainer.start, trainer.result].map((weights) => trainer.accuracy(weights) || 0);
    const placed = ([visit, share]) => [100 * visit / Math.max(visits, 2 * points.length, 12), 100 * (1 - share)];
    const corners = [[0, first], ...curve, [visits, now]].map(placed);
    this.part("curve").setAttribute("d", corners.map(([x, y], i) => (i ? `H${x}V${y}` : `M${x},${y}`)).join(""));
    this.part("now").setAttribute("d", `M${corners.at(-1)}h0.01`);
    this.part("interval").textContent = isByEpoch ? "epoch" : "update";
    this.part("accuracy").textContent = percent(now);
  }
}

/** Words have a fixed room, so that the picture keeps still. Long ones get smaller type. */
function fitText(room) {
  for (const shrink of [1, 0.93, 0.86, 0.8, 0.74]) {
    room.style.setProperty("--shrink", shrink);
    if (room.scrollHeight <= room.clientHeight) return;
  }
}

/** A sum may wrap before "=", "+" or "−", but not within a pair or a product. */
const unbroken = (text) => text.replace(/(?<=\d,) (?=[−\d])|(?<=[=≈+−×]) | (?=×)|(?<=\b[wb]) (?=[=≈])/g, "\u00a0");

/** Show a number in a text box, unless the box says the same in its own way. */
function showText(box, value) {
  if (box.value === "" || Number(box.value) !== value) box.value = value;
  box.ariaInvalid = false;
  box.style.minWidth = `max(var(--target), ${box.value.length}ch + 0.9rem)`;
}
