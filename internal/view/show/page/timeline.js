// The timeline: a list that holds elements only for the rows in view, and the
// request and response of the chosen one.

/**
 * A session's heading, one of its exchanges, or its abnormal end.
 * @typedef {object} Row
 * @property {string} id what names it in the address
 * @property {boolean} [ending]
 * @property {Session} session
 * @property {Exchange} [exchange]
 * @property {[left: number, width: number]} [bar] fractions of the waterfall
 * @property {string} [text] what a search looks in, once one has
 */

/**
 * Returns a session's rows. In its waterfall a pause is no longer than the
 * median exchange, or a host's idle hours would leave every bar a hairline.
 * @param {Session} session
 * @returns {Row[]}
 */
function rowsOf(session) {
  const exchanges = session.exchanges ?? [];
  const durations = exchanges.map((e) => e.ms ?? 0).sort((a, b) => a - b);
  const pause = Math.max(durations[durations.length >> 1] ?? 0, 1);
  let skipped = exchanges[0]?.at ?? 0, end = 0;
  const starts = exchanges.map(({ at, ms = 0 }) => {
    if (!at) return undefined;
    skipped += Math.max(at - skipped - end - pause, 0);
    end = Math.max(end, at - skipped + ms);
    return at - skipped;
  });
  const ending = session.end ? [{ id: `end-${session.number}`, session, ending: true }] : [];
  return [{ id: `session-${session.number}`, session }, ...exchanges.map((exchange, i) => {
    /** @type {Row} */
    const row = { id: String(exchange.number), session, exchange };
    const start = starts[i];
    if (start !== undefined && end > 0) row.bar = [start / end, (exchange.ms ?? 0) / end];
    return row;
  }), ...ending];
}

/**
 * Returns a row's text in lower case, with JSON's escapes undone.
 * @param {Row} row
 * @returns {string}
 */
function searchText(row) {
  const { session, exchange, ending } = row;
  const parts = exchange ? [exchange.failed || exchange.verdict ? exchange.answer : '', plainText(exchange.request), plainText(exchange.response ?? '')]
    : [session.title, ending ? session.end : '', ending || !session.end ? session.stderr : ''];
  const events = ending ? [] : (exchange ?? session).events ?? [];
  return parts.concat(events.map((e) => plainText(e.message))).join('\n').toLowerCase();
}

/** @type {(row: Row) => boolean} */
const hasFailed = ({ exchange, ending }) => Boolean(ending || exchange?.failed);

/** @type {(at: number | undefined) => string | undefined} */
const clock = (at) => (at ? new Date(at).toLocaleString() : undefined);

/**
 * @param {Row} row
 * @returns {HTMLElement}
 */
function rowElement({ session, exchange: e, bar, ending }) {
  if (ending) return make('div', 'row ending error', make('span', 'number error', '✗'), make('span', '', session.end));
  if (!e) {
    return make('div', 'row heading', make('b', '', session.title), make('span', 'muted', session.about),
      make('span', 'muted', clock(session.at)));
  }
  const tone = e.failed ? 'error' : '';
  const element = make('div', 'row',
    make('span', 'number ' + tone, (e.failed ? '✗ ' : '') + e.number),
    make('span', 'asked', make('span', e.method === 'tools/call' && e.subject ? 'method implied' : 'method', e.method + ' '),
      e.subject && make('b', '', e.subject + ' '), make('span', 'muted', e.detail)),
    make('span', 'answer ' + tone, e.events && make('span', 'events', count(e.events.length, 'event')), e.answer));
  if (bar) {
    const span = make('div', 'bar ' + tone);
    span.style.left = `min(${bar[0] * 100}%, 100% - 2px)`;
    span.style.width = `${bar[1] * 100}%`;
    element.append(make('span', 'took', e.took), make('div', 'track', span));
  }
  return element;
}

/**
 * @param {Row} row
 * @returns {HTMLElement[]}
 */
function detailElements({ session, exchange: e }) {
  /** @type {(title: string, note?: string, ...buttons: (HTMLElement | undefined)[]) => HTMLElement} */
  const heading = (title, note, ...buttons) => make('div', 'top', make('h2', '', title, make('span', 'muted', note)), ...buttons);
  const events = (e ?? session).events;
  const eventList = events && make('div', '', heading('Events'), some(events, (event) => folded(make('summary', '', event.summary), event.message)));
  const stderr = make('div', '', heading('Server’s stderr', session.stderr ? undefined : 'none recorded; record with --stderr'), make('pre', '', session.stderr));
  const panes = e
    ? [make('section', '', heading('Request', clock(e.at), copyButton('Copy JSON', e.request),
      e.call && copyButton('Copy as call', e.call, 'It asks the cassette. For a live server, put -- COMMAND or --url URL in place of --cassette.')),
      highlighted(e.request), eventList),
      make('section', e.failed ? 'failed' : '', heading('Response', e.took, e.response && copyButton('Copy JSON', e.response)),
        e.verdict && make('p', e.failed ? 'verdict error' : 'verdict', e.answer), e.response && content(e.response), e.cutOff && stderr)]
    : [make('section', '', heading(session.title, session.about), make('p', '', count(session.exchanges?.length ?? 0, 'exchange')),
      make('p', 'error', session.end), eventList),
      make('section', '', stderr)];
  for (const pane of panes) pane.tabIndex = 0;
  return panes;
}

class Timeline {
  /** @param {Session[]} sessions */
  constructor(sessions) {
    this.all = sessions.flatMap(rowsOf);
    this.shown = this.all;
    this.chosen = -1;
    /** @type {string[]} */
    this.words = [];
    this.list = byId('list', HTMLElement);
    this.rows = byId('rows', HTMLElement);
    this.rows.classList.toggle('timed', this.all.some((row) => row.bar));
    this.list.addEventListener('scroll', () => this.draw());
    new ResizeObserver(() => this.scroll()).observe(this.list);
    this.rows.addEventListener('click', (event) => this.choose(Math.floor((event.clientY - this.rows.getBoundingClientRect().top) / this.rowHeight())));
    byId('detail', HTMLElement).addEventListener('opened', ({ target }) => this.words.forEach((word) => markWord(target, word)));
  }

  /** @returns {number} as page.css sets it for the window's width */
  rowHeight() {
    return parseFloat(getComputedStyle(this.list).getPropertyValue('--row'));
  }

  /**
   * Shows the rows that have every word of the query, under their headings.
   * @param {string} query
   * @param {number} session a session's number, or 0 for all
   * @param {boolean} errors
   * @param {string} [id] the row to choose, in place of the chosen one
   */
  filter(query, session, errors, id = this.shown[this.chosen]?.exchange && this.shown[this.chosen].id) {
    const words = this.words = wordsOf(query);
    /** @type {Row[]} */
    const shown = [];
    /** @type {Row | undefined} */
    let heading;
    for (const row of this.all) {
      if (!row.exchange && !row.ending) heading = row;
      if (session && row.session.number !== session || errors && !hasFailed(row)) continue;
      if (!words.every((word) => (row.text ??= searchText(row)).includes(word))) continue;
      if (heading && heading !== row) shown.push(heading);
      shown.push(row);
      heading = undefined;
    }
    this.shown = shown;
    this.rows.style.height = `calc(${shown.length} * var(--row))`;
    const [found, total] = [shown, this.all].map((rows) => rows.filter((row) => row.exchange).length);
    byId('count', HTMLElement).textContent = (found === total ? '' : `${found} of `) + count(total, 'exchange');
    const kept = shown.findIndex((row) => row.id === id);
    this.choose(kept >= 0 ? kept : shown.findIndex((row) => row.exchange || row.ending));
  }

  /** @param {number} position in the shown rows; one outside them means the nearest */
  choose(position) {
    this.chosen = Math.min(Math.max(position, 0), this.shown.length - 1);
    const row = this.shown[this.chosen];
    const detail = byId('detail', HTMLElement);
    detail.replaceChildren(...(row ? detailElements(row) : [make('section', '', make('p', 'muted', 'Nothing matches.'))]));
    detail.scrollTop = 0;
    if (row) reveal(detail, this.words);
    for (const pane of [...detail.children].reverse()) pane.querySelector('mark')?.scrollIntoView({ block: 'nearest' });
    this.scroll();
  }

  /** Brings the chosen row into view. */
  scroll() {
    const height = this.rowHeight(), top = (this.chosen - 1) * height;
    this.list.scrollTop = Math.max(Math.min(this.list.scrollTop, top), top + 2 * height - this.list.clientHeight);
    this.draw();
  }

  chooseNextError() {
    const later = this.shown.findIndex((row, i) => i > this.chosen && hasFailed(row));
    const next = later >= 0 ? later : this.shown.findIndex(hasFailed);
    if (next >= 0) this.choose(next);
  }

  /** @returns {number} how many rows are in view */
  pageSize() {
    return Math.ceil(this.list.clientHeight / this.rowHeight());
  }

  draw() {
    const height = this.rowHeight(), first = Math.max(Math.floor(this.list.scrollTop / height) - 10, 0);
    this.rows.replaceChildren(...this.shown.slice(first, first + this.pageSize() + 20).map((row, i) => {
      const position = first + i, element = rowElement(row);
      element.style.top = `${position * height}px`;
      for (const word of this.words) markWord(element, word);
      return Object.assign(element, {
        id: `row-${position}`, role: 'option', ariaSelected: String(position === this.chosen),
        ariaPosInSet: String(position + 1), ariaSetSize: String(this.shown.length),
      });
    }));
    this.list.setAttribute('aria-activedescendant', `row-${this.chosen}`);
  }
}

