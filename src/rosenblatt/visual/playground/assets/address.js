// The page's state, to and from the part of its address after "#". An address is anyone's input, and so are
// the page's text boxes: both go through the readers here, which return a sound value or throw a Refusal.

const { mostPoints, longestName, largest, presets } = embedded;
const LONGEST_ADDRESS = 40_000;
const TIES = ["negative", "positive", "mistake"];
const NAMES = ["across", "up", "target", "negative", "positive"];

class Refusal extends Error {}

/** Why `action` was refused, or "" if it was not. */
function refusalOf(action) {
  try {
    action();
    return "";
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}

function refuse(what, text, wanted) {
  const shown = text.length > 30 ? `${text.slice(0, 30)}…` : text;
  throw new Refusal(`${what} is “${shown}”, and must be ${wanted}.`);
}

function readNumber(what, text, low = -largest, high = largest) {
  const typed = text.trim().replaceAll("−", "-");
  const value = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(typed) ? Number(typed) : NaN;
  if (Number.isNaN(value)) refuse(what, text, "a decimal number, such as 0.5");
  return value >= low && value <= high ? value : refuse(what, text, `a number from ${figure(low)} to ${figure(high)}`);
}

function readCount(what, text, most) {
  if (/^\d+$/.test(text) && text <= most) return Number(text);
  return refuse(what, text, `a whole number up to ${thousands(most)}`);
}

function readChoice(what, text, choices) {
  return choices.includes(text) ? text : refuse(what, text, `one of ${choices.join(", ")}`);
}

const readSetting = (rule, text) => readNumber(`The ${RULES[rule].setting}`, text, ...embedded.settingRange);
const readWeight = (text, j) => readNumber(`The start's ${["w₁", "w₂", "b"][j]}`, text, -(largest ** 2), largest ** 2);

function readName(what, text) {
  const isPlain = !/[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]/u.test(text);
  if (text.trim() && [...text].length <= longestName && isPlain) return text;
  return refuse(what, text.replace(/\p{C}/gu, "�"), `1 to ${longestName} printable characters`);
}

/** Each of `lines` holds two numbers and a class. */
function readPoints(lines) {
  const filled = lines.map((line) => line.replace(/[()]/g, " ").trim()).filter(Boolean);
  if (filled.length > mostPoints) {
    throw new Refusal(`There are ${thousands(filled.length)} points, and the limit is ${mostPoints}.`);
  }
  return filled.map((line, row) => {
    const cells = line.split(/[,\s]+/), point = `point ${row + 1}`;
    if (cells.length !== 3) refuse(`Point ${row + 1}`, line, "two numbers and a class, such as 1.5, -2, 1");
    const label = readChoice(`The class of ${point}`, cells[2].replace("−", "-"), ["0", "1", "-1", "+1"]);
    return [...cells.slice(0, 2).map((cell) => readNumber(`A value of ${point}`, cell)), Number(label > 0)];
  });
}

function readRules(text) {
  const rules = text.split(",");
  if (rules.length > 2) refuse("“rules”", text, "one rule or two");
  return rules.map((rule) => {
    const [name, ...setting] = rule.split(":");
    readChoice("A rule", name, Object.keys(RULES));
    return { name, setting: setting.length ? readSetting(name, setting.join(":")) : null };
  });
}

function readStart(text) {
  const cells = text.split(",");
  return cells.length === 3 ? cells.map(readWeight) : refuse("“start”", text, "two weights and then the bias");
}

/** For each field of the state: how to read it, and how to write it if not as it is. */
const FIELDS = {
  data: [(text) => readChoice("“data”", text, Object.keys(presets))],
  rules: [readRules, (rules) => rules.map(({ name, setting }) => (setting ? `${name}:${setting}` : name)).join()],
  ties: [(text) => readChoice("“ties”", text, TIES)],
  ...Object.fromEntries(["exact", "proof"].map((name) =>
    [name, [(text) => readChoice(`“${name}”`, text, ["true", "false"]) === "true"]])),
  start: [readStart],
  race: [(text) => readCount("“race”", text, 1e6)], // the seed of its starts, or 0 for no race
  visits: [(text) => readCount("“visits”", text, MOST_VISITS)],
  ...Object.fromEntries(NAMES.map((name) => [name, [(text) => readName(`“${name}”`, text)]])),
  points: [(text) => readPoints(text.split(";")), (points) => points.join(";")],
};

/** The state of the page as it was written, with one of its sets of points. */
function stateFor(data = Object.keys(presets)[0]) {
  return { ...embedded.settings, data, proof: true, race: 0, visits: 0, ...presets[data].state };
}

function readAddress(hash) {
  if (hash.length > LONGEST_ADDRESS) throw new Refusal(`It is longer than ${thousands(LONGEST_ADDRESS)} characters.`);
  const given = {};
  for (const [key, text] of new URLSearchParams(hash.slice(1))) {
    given[key] = FIELDS[readChoice("A setting's name", key, Object.keys(FIELDS))][0](text);
  }
  const state = { ...stateFor(given.data), ...given };
  if (state.negative === state.positive) refuse("“positive”", state.positive, "other than “negative”");
  return state;
}

/** It names the points that it began with, and then only what differs. */
function writeAddress(state) {
  const usual = stateFor(state.data);
  const pairs = Object.entries(FIELDS).flatMap(([key, [, write = String]]) => {
    const text = write(state[key]), isNeeded = key === "data" || text !== write(usual[key]);
    return isNeeded ? [`${key}=${encodeURIComponent(text).replace(/%2C|%3A|%3B/g, decodeURIComponent)}`] : [];
  });
  return `#${pairs.join("&")}`;
}

/** As the library writes a table: text that a spreadsheet would run as a formula gets an apostrophe. */
function writeCsv({ across, up, target, negative, positive, points }) {
  const isFormula = (text) => /^\s*[=+\-@＝＋－＠]/.test(text) && !/^[+-]\d+(\.\d+)?$/.test(text);
  const cell = (text) => `"${isFormula(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
  const rows = points.map(([x1, x2, label]) => [x1, x2, cell(label ? positive : negative)]);
  // The byte order mark tells Excel that this is UTF-8.
  return `\ufeff${[[across, up, target].map(cell), ...rows].join("\r\n")}\r\n`;
}
