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
 * @property {boolean} [verdict] whether the answer says more than the response's content
 * @property {boolean} [cutOff] whether the server's end left it unanswered
 * @property {string} [call] a command line that sends it again
 * @property {number} [at] milliseconds since 1970
 * @property {number} [ms]
 * @property {string} [took]
 * @property {string} request JSON
 * @property {string} [response] JSON
 * @property {RecordedEvent[]} [events]
 */
/** @typedef {{number: number, title: string, about: string, at?: number, end?: string, stderr?: string, events?: RecordedEvent[], exchanges?: Exchange[]}} Session */
/** @typedef {{name: string, parameters: string, traits: string, description: string, tokens: number, definition: string, history?: {what: string, exchange: number}[], text?: string}} Entry */
/** @typedef {{noun: string, known: boolean, entries?: Entry[]}} List */
/** @typedef {{server: string, instructions: string, errors: number, sessions?: Session[], lists: List[], stats: {text: string, value: number}[][], remarks: string[]}} Data */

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

/** @type {(text: string, address: Record<string, string>) => HTMLElement} */
const link = (text, address) => Object.assign(make('a', '', text), { href: '#' + new URLSearchParams(address) });

/**
 * @param {Data} data
 * @param {string[]} words what an entry must have
 * @param {string} order
 * @param {Timeline} timeline
 * @returns {HTMLElement}
 */
function catalogElement({ instructions, lists }, words, order, timeline) {
  /** @type {(change: {what: string, exchange: number}) => HTMLElement} */
  const changeElement = ({ what, exchange }) => make('span', 'change', what + ' ',
    timeline.all.some((row) => row.exchange?.number === exchange) ? link(`exchange ${exchange}`, { exchange: String(exchange) }) : `exchange ${exchange}`);
  /** @type {(entry: Entry) => HTMLElement} */
  const entryElement = (e) => {
    const element = folded(make('summary', '', make('b', '', e.name), e.parameters, e.traits && make('span', 'method', e.traits),
      make('span', 'muted', `~${count(e.tokens, 'token')}`), ...(e.history ?? []).map(changeElement), make('p', '', e.description)), e.definition);
    for (const word of words) markWord(element, word);
    return element;
  };
  /** @type {(entry: Entry) => number} */
  const inName = (e) => words.filter((word) => e.name.toLowerCase().includes(word)).length;
  /** @type {(a: Entry, b: Entry) => number} */
  const compare = (a, b) => order === 'name' ? a.name.localeCompare(b.name) : order === 'tokens' ? b.tokens - a.tokens : inName(b) - inName(a);
  const told = words.every((word) => instructions.toLowerCase().includes(word)) && instructions;
  return make('div', '', told && make('h2', '', 'Instructions'), told && make('pre', 'block', told),
    ...lists.map(({ noun, known, entries = [] }) => {
      const found = entries.filter((e) => words.every((word) => (e.text ??= plainText(e.definition).toLowerCase()).includes(word))).sort(compare);
      const title = (found.length < entries.length ? `${found.length} of ` : '') + count(entries.length, noun);
      return make('div', '', known ? make('h2', '', title) : make('h2', 'muted', `${noun}s: not recorded`), some(found, entryElement));
    }));
}

/**
 * @param {Data} data
 * @param {string} sort a column's heading, after a minus for the reverse order
 * @returns {HTMLElement}
 */
function statsElement({ stats: [headings, ...tools], remarks }, sort) {
  const total = tools.pop() ?? [], reverse = sort.startsWith('-');
  const column = headings.findIndex(({ text }) => text === (sort.slice(Number(reverse)) || 'calls'));
  if (column >= 0) tools.sort((a, b) => (reverse ? -1 : 1) * (column ? (b[column].value - a[column].value) : a[0].text.localeCompare(b[0].text)));
  const head = make('tr', '', ...headings.map(({ text }, i) => {
    const cell = make('th', '', Object.assign(make('button', '', text), { value: i === column && !reverse ? '-' + text : text }));
    if (i === column) cell.ariaSort = (i === 0) === reverse ? 'descending' : 'ascending';
    return cell;
  }));
  const rows = [...tools, total].map((cells) => make('tr', '', ...cells.map(({ text, value }, i) =>
    make('td', value > 0 && ['errors', 'timeouts'].includes(headings[i].text) ? 'error' : '', text))));
  return make('div', '', make('table', '', head, ...rows), ...remarks.map((remark) => make('p', '', remark)));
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
  if (target instanceof HTMLSelectElement || target instanceof HTMLTextAreaElement || target === byId('find', HTMLElement)) return undefined;
  /** @type {Record<string, () => void>} */
  const keys = { t: switchTheme, '/': () => { showView('timeline'); search.focus(); search.select(); } };
  if (!byId('catalog', HTMLElement).hidden) keys['/'] = () => { byId('find', HTMLElement).focus(); byId('find', HTMLInputElement).select(); };
  VIEWS.forEach((view, i) => { keys[i + 1] = () => showView(view); });
  if (!byId('timeline', HTMLElement).hidden) {
    Object.assign(keys, { j: move(1), k: move(-1), n: () => timeline.chooseNextError(), e: () => byId('errors', HTMLElement).click() });
  }
  if (target === timeline.list) Object.assign(keys, arrows, { Home: move(-Infinity), End: move(Infinity) });
  return keys[key];
}

/** The controls whose values the address holds, each under its id. */
const CONTROLS = ['search', 'session', 'find', 'order', 'sort'];

/**
 * Returns the fragment that brings back what is in view.
 * @param {Timeline} timeline
 * @returns {string}
 */
function addressOf(timeline) {
  const view = VIEWS.slice(1).find((view) => !byId(view, HTMLElement).hidden);
  const parts = [['view', view], ['exchange', timeline.shown[timeline.chosen]?.id], ['errors', byId('errors', HTMLInputElement).checked && '1'],
    ...CONTROLS.map((id) => [id, byId(id, HTMLElement).value])];
  return '#' + new URLSearchParams(parts.filter(([, value]) => value));
}

function start() {
  /** @type {Data} */
  const data = JSON.parse(byId('data', HTMLElement).textContent ?? '');
  const sessions = data.sessions ?? [], timeline = new Timeline(sessions);
  const { errors } = data;
  byId('overview', HTMLElement).append(make('span', '', data.server && data.server + ' · ', count(sessions.length, 'session'), ' · ',
    make('span', errors ? 'error' : '', count(errors, 'error'))));
  const drawCatalog = () => byId('entries', HTMLElement).replaceChildren(
    catalogElement(data, wordsOf(byId('find', HTMLInputElement).value), byId('order', HTMLSelectElement).value, timeline));
  const sort = byId('sort', HTMLInputElement);
  const drawStats = () => byId('table', HTMLElement).replaceChildren(statsElement(data, sort.value));

  const picker = byId('session', HTMLSelectElement);
  for (const session of sessions) picker.add(new Option(visible(session.title), String(session.number)));
  /** @type {(id?: string) => void} */
  const filter = (id) => timeline.filter(byId('search', HTMLInputElement).value, Number(picker.value), byId('errors', HTMLInputElement).checked, id);
  byId('filters', HTMLElement).addEventListener('input', () => filter());
  byId('catalog-filters', HTMLElement).addEventListener('input', drawCatalog);
  byId('entries', HTMLElement).addEventListener('opened', ({ target }) => {
    if (target instanceof HTMLPreElement) wordsOf(byId('find', HTMLInputElement).value).forEach((word) => markWord(target, word));
  });
  byId('table', HTMLElement).addEventListener('click', ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return;
    sort.value = target.value;
    drawStats();
    document.querySelector('[aria-sort] button')?.focus();
  });
  byId('theme', HTMLElement).addEventListener('click', switchTheme);
  for (const view of VIEWS) byId(view + '-tab', HTMLElement).addEventListener('click', () => showView(view));
  document.addEventListener('keydown', (event) => {
    const action = event.ctrlKey || event.metaKey || event.altKey || event.isComposing ? undefined : actionOf(event, timeline);
    if (action) event.preventDefault();
    action?.();
    if (action) remember(/^(j|k|Arrow.*|Page.*)$/.test(event.key) ? 'move' : '');
  });

  let shown = '', lastStep = '', retry = 0;
  // A run of steps of one kind, such as the letters of a search, is one entry of the history.
  const remember = (step = '') => {
    if (addressOf(timeline) === shown) return;
    shown = addressOf(timeline);
    write(step && step === lastStep ? 'replaceState' : 'pushState');
    lastStep = step;
  };
  // A browser limits how often the address changes, and a key that is held down is past that.
  const write = (method = 'replaceState') => {
    clearTimeout(retry);
    try { history[method](null, '', shown); } catch { /* tried again below */ }
    if ((location.hash || '#') !== shown) retry = setTimeout(write, 1000);
  };
  const restore = () => {
    const address = new URLSearchParams(location.hash.slice(1)), id = address.get('exchange') ?? '';
    for (const control of CONTROLS) byId(control, HTMLElement).value = address.get(control) ?? '';
    for (const select of document.querySelectorAll('select')) select.selectedIndex = Math.max(select.selectedIndex, 0);
    byId('errors', HTMLInputElement).checked = address.has('errors');
    showView('timeline');
    filter(id);
    drawCatalog();
    drawStats();
    showView(VIEWS.find((view) => view === address.get('view')) ?? 'timeline');
    const missing = id && timeline.shown[timeline.chosen]?.id !== id;
    if (missing) byId('count', HTMLElement).append(make('span', 'error', ` · exchange ${id} is not among them`));
    clearTimeout(retry);
    shown = addressOf(timeline);
    lastStep = '';
  };
  document.addEventListener('click', () => remember());
  document.addEventListener('input', ({ target }) => remember(target.type === 'search' ? target.id : ''));
  // A click on the checkbox comes before the list is filtered.
  byId('errors', HTMLElement).addEventListener('click', (event) => event.stopPropagation());
  addEventListener('popstate', restore);
  restore();
}

start();
