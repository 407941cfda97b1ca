// Starts the page: its views, filters and keys. page.go writes the data.

/** @typedef {{summary: string, message: string}} RecordedEvent */
/**
 * @typedef {object} Exchange
 * @property {number} number
 * @property {string} method
 * @property {string} [subject]
 * @property {string} [detail]
 * @property {string} answer
 * @property {boolean} [failed]
 * @property {number} [at] milliseconds since 1970
 * @property {number} [ms]
 * @property {string} [took]
 * @property {string} request JSON
 * @property {string} [response] JSON
 * @property {RecordedEvent[]} [events]
 */
/** @typedef {{number: number, title: string, about: string, end?: string, stderr?: string, events?: RecordedEvent[], exchanges?: Exchange[]}} Session */
/** @typedef {{name: string, parameters: string, traits: string, description: string, tokens: number, definition: string}} Entry */
/** @typedef {{noun: string, known: boolean, entries?: Entry[]}} List */
/** @typedef {{server: string, instructions: string, sessions?: Session[], lists: List[], stats: string[][], remarks: string[]}} Data */

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${id}`);
  return element;
}

/** @type {(n: number, noun: string) => string} */
const count = (n, noun) => `${n} ${noun}${n === 1 ? '' : 's'}`;

/**
 * @param {Data} data
 * @returns {HTMLElement}
 */
function catalogElement({ instructions, lists }) {
  /** @type {(entry: Entry) => HTMLElement} */
  const entryElement = (e) => folded(make('summary', '', make('b', '', e.name), e.parameters, e.traits && make('span', 'method', e.traits),
    make('span', 'muted', `~${count(e.tokens, 'token')}`), make('p', '', e.description)), e.definition);
  return make('div', '', instructions && make('h2', '', 'Instructions'), instructions && make('pre', 'block', instructions),
    ...lists.map(({ noun, known, entries = [] }) =>
      make('div', '', known ? make('h2', '', count(entries.length, noun)) : make('h2', 'muted', `${noun}s: not recorded`), some(entries, entryElement))));
}

/**
 * @param {Data} data
 * @returns {HTMLElement}
 */
function statsElement({ stats, remarks }) {
  const rows = stats.map((cells, i) => make('tr', '', ...cells.map((cell) => make(i === 0 ? 'th' : 'td', '', cell))));
  return make('div', '', make('table', '', ...rows), ...remarks.map((remark) => make('p', '', remark)));
}

const VIEWS = ['timeline', 'catalog', 'stats'];

/** @param {string} chosen */
function showView(chosen) {
  for (const view of VIEWS) {
    byId(view, HTMLElement).hidden = view !== chosen;
    byId(view + '-tab', HTMLElement).ariaSelected = String(view === chosen);
  }
  byId(chosen === 'timeline' ? 'list' : chosen, HTMLElement).focus(/** @type {FocusOptions} */ ({ focusVisible: false }));
}

function switchTheme() {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = dark ? 'light' : 'dark';
}

/**
 * Returns what a key does, which depends on where the focus is.
 * @param {KeyboardEvent} event
 * @param {Timeline} timeline
 * @returns {(() => void) | undefined}
 */
function actionOf({ key, target }, timeline) {
  const search = byId('search', HTMLInputElement);
  /** @type {(by: number) => () => void} */
  const move = (by) => () => timeline.choose(timeline.chosen + by);
  /** @type {Record<string, () => void>} */
  const arrows = { ArrowDown: move(1), ArrowUp: move(-1), PageDown: move(timeline.pageSize() - 1), PageUp: move(1 - timeline.pageSize()) };
  if (target === search) return key === 'Enter' ? () => timeline.list.focus() : arrows[key];
  if (target instanceof HTMLSelectElement) return undefined;
  /** @type {Record<string, () => void>} */
  const keys = { t: switchTheme, '/': () => { showView('timeline'); search.focus(); search.select(); } };
  VIEWS.forEach((view, i) => { keys[i + 1] = () => showView(view); });
  if (!byId('timeline', HTMLElement).hidden) {
    Object.assign(keys, { j: move(1), k: move(-1), n: () => timeline.chooseNextError(), e: () => byId('errors', HTMLElement).click() });
  }
  if (target === timeline.list) Object.assign(keys, arrows, { Home: move(-Infinity), End: move(Infinity) });
  return keys[key];
}

function start() {
  /** @type {Data} */
  const data = JSON.parse(byId('data', HTMLElement).textContent ?? '');
  const sessions = data.sessions ?? [], timeline = new Timeline(sessions);
  const errors = timeline.all.filter((row) => row.exchange?.failed).length;
  byId('overview', HTMLElement).append(make('span', '', data.server && data.server + ' · ', count(sessions.length, 'session'), ' · ',
    make('span', errors ? 'error' : '', count(errors, 'error'))));
  byId('catalog', HTMLElement).append(catalogElement(data));
  byId('stats', HTMLElement).append(statsElement(data));

  const picker = byId('session', HTMLSelectElement);
  for (const session of sessions) picker.add(new Option(visible(session.title), String(session.number)));
  const filter = () => timeline.filter(byId('search', HTMLInputElement).value, Number(picker.value), byId('errors', HTMLInputElement).checked);
  byId('filters', HTMLElement).addEventListener('input', filter);
  byId('theme', HTMLElement).addEventListener('click', switchTheme);
  for (const view of VIEWS) byId(view + '-tab', HTMLElement).addEventListener('click', () => showView(view));
  document.addEventListener('keydown', (event) => {
    const action = event.ctrlKey || event.metaKey || event.altKey || event.isComposing ? undefined : actionOf(event, timeline);
    if (action) event.preventDefault();
    action?.();
  });
  showView('timeline');
  filter();
}

start();
