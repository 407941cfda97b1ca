// Turns recorded messages into elements. Recorded text only ever becomes a text
// node, or the data: address of an image or a sound.

/** The characters of a message that are laid out before the reader asks for more. */
const PAYLOAD_LIMIT = 100000;
/** The characters of base64 that are shown. */
const BLOB_LIMIT = 48;
/** The content blocks or events that are shown at first. */
const ITEM_LIMIT = 200;
/** The hits of one word that are marked in one element. */
const MARK_LIMIT = 500;
/** Base64 within a text, as in a data: address. */
const BASE64_RUN = /(?:;base64,|[A-Za-z0-9+/]{256})[A-Za-z0-9+/=]*/g;

/**
 * What a button or a closed line stands for, so that a search can open it.
 * @type {WeakMap<Element, {text: () => string, open: () => void}>}
 */
const unopened = new WeakMap();

/**
 * Spells out control, invisible and bidirectional characters.
 * @param {string} text
 * @returns {string}
 */
function visible(text) {
  return text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) =>
    character.split('').map((unit) => '\\u' + unit.charCodeAt(0).toString(16).padStart(4, '0')).join(''));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string | false | undefined)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children) {
    if (child) element.append(typeof child === 'string' ? visible(child) : child);
  }
  return element;
}

/**
 * Returns a button that gives way to what it stands for.
 * @param {string} label
 * @param {() => Node} rest
 * @param {() => string} [text] what a search finds in the rest
 * @returns {HTMLButtonElement}
 */
function more(label, rest, text) {
  const button = make('button', 'more', label);
  const open = () => {
    const node = rest();
    button.replaceWith(node);
    return node;
  };
  button.addEventListener('click', () => announce(open()));
  if (text) unopened.set(button, { text, open });
  return button;
}

/** @type {(node: Node) => void} */
const announce = (node) => node.dispatchEvent(new Event('opened', { bubbles: true }));

/**
 * Renders the first items of a list, and a button for the next ones.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Node | undefined} render
 * @returns {HTMLElement}
 */
function some(items, render) {
  const rest = items.slice(ITEM_LIMIT);
  return make('div', '', ...items.slice(0, ITEM_LIMIT).map(render),
    rest.length > 0 && more(`${rest.length} more`, () => some(rest, render), () => plainText(JSON.stringify(rest))));
}

/**
 * Renders the start of a text, and a button for the rest. It cuts between
 * words where it can, so that a search finds a word on one side.
 * @param {string} text
 * @returns {HTMLElement}
 */
function longText(text) {
  const cut = PAYLOAD_LIMIT + Math.max(text.slice(PAYLOAD_LIMIT, PAYLOAD_LIMIT + 1000).search(/\s/), 0), rest = text.slice(cut);
  return make('span', '', text.slice(0, cut), rest && more('Show the rest', () => make('span', '', rest), () => blanked(text.slice(cut - 1000))));
}

/**
 * Reports whether a text is a JSON object or array.
 * @param {string} text
 * @returns {boolean}
 */
function isJSON(text) {
  try {
    return /^\s*[{[]/.test(text) && Boolean(JSON.parse(text));
  } catch {
    return false;
  }
}

/** @type {(key: string, text: string) => boolean} */
const isBlob = (key, text) => text.length >= (key === '"data"' || key === '"blob"' ? BLOB_LIMIT + 16 : 256) && !/[^A-Za-z0-9+/=]/.test(text);

/**
 * Renders a string of a message. One that is cut has no closing quote, so what
 * is selected by hand never passes for the whole message.
 * @param {string} key
 * @param {string} text
 * @param {boolean} repeated whether the reader has it already, as a content block
 * @param {number} depth
 * @returns {HTMLElement}
 */
function stringElement(key, text, repeated, depth) {
  const spelled = () => JSON.stringify(text), blob = isBlob(key, text);
  if (blob || repeated && text.length > 4 * BLOB_LIMIT) {
    const start = JSON.stringify(text.slice(0, BLOB_LIMIT)).slice(0, -1);
    const cut = make('span', 'string cut', start, more(`… ${text.length} characters`, () => {
      cut.replaceChildren();
      return cut.appendChild(longText(spelled()));
    }));
    return cut;
  }
  if (repeated) return make('span', 'string', spelled());
  const embedded = text.length > 2 && isJSON(text);
  if (embedded || text.trim().includes('\n')) {
    const indent = '  '.repeat(Math.min(depth, 6)), lines = make('span', 'unfolded', embedded ? highlighted(text) : longText(text));
    lines.style.maxWidth = `calc(100% - ${indent.length + 3}ch)`;
    return make('span', 'string', '"\n' + indent, lines, '"');
  }
  return make('span', 'string', text.length > PAYLOAD_LIMIT ? longText(spelled()) : spelled());
}

/**
 * Indents and colours JSON. It never parses a number, so each stays as it was
 * spelled.
 * @param {string} json
 * @param {Set<unknown>} [repeated] the texts that are shown above it
 * @returns {HTMLElement}
 */
function highlighted(json, repeated) {
  const start = /\s*(\{\s*\}|\[\s*\]|[{}[\],:"]|[^{}[\],:"\s]+)/y, colon = /\s*:/y;
  let depth = 0, key = '', limit = PAYLOAD_LIMIT;
  const newline = () => '\n' + '  '.repeat(depth);
  /** @type {(out: HTMLElement) => HTMLElement} */
  const fill = (out) => {
    let budget = limit, match;
    while ((match = start.exec(json))) {
      const token = match[1];
      if (token === '"') {
        const from = start.lastIndex - 1;
        colon.lastIndex = start.lastIndex = stringEnd(json, from);
        const text = JSON.parse(json.slice(from, start.lastIndex));
        const element = colon.test(json) ? make('span', 'key', key = JSON.stringify(text)) : stringElement(key, text, Boolean(repeated?.has(text)), depth);
        out.append(element);
        budget -= element.textContent.length;
      } else if (token === '{' || token === '[') {
        depth++;
        out.append(token + newline());
      } else if (token === '}' || token === ']') {
        depth--;
        out.append(newline() + token);
      } else {
        out.append(token === ',' ? token + newline() : token === ':' ? ': ' : make('span', 'literal', token.replace(/\s/g, '')));
      }
      if ((budget -= token.length + depth) < 0 && token !== '"' && token !== ':' && /[^\s\]}]/.test(json.slice(start.lastIndex))) {
        const rest = json.slice(start.lastIndex);
        limit *= 2;
        out.append(more(`Show more of the remaining ${rest.length} characters`, () => fill(make('span', '')), () => plainText(rest)));
        break;
      }
    }
    return out;
  };
  return fill(make('pre', ''));
}

/**
 * Returns what a search looks in: JSON with its escapes undone, also those of
 * JSON within a string, and without base64.
 * @param {string} json
 * @returns {string}
 */
function plainText(json) {
  let out = '', end = 0, key = '';
  for (let from; (from = json.indexOf('"', end)) >= 0;) {
    out += json.slice(end, from);
    const token = json.slice(from, end = stringEnd(json, from));
    const text = token.includes('\\') ? JSON.parse(token) : token.slice(1, -1);
    out += `"${isBlob(key, text) ? '' : isJSON(text) ? plainText(text) : text.replace(BASE64_RUN, ' ')}"`;
    key = token;
  }
  return out + json.slice(end);
}

/** @type {(text: string) => string} */
const blanked = (text) => text.replace(BASE64_RUN, (run) => ' '.repeat(run.length));

/** @type {(query: string) => string[]} */
const wordsOf = (query) => query.toLowerCase().split(/\s+/).filter(Boolean);

/**
 * Marks a word in the text of an element, and reports whether it is there.
 * @param {Element} root
 * @param {string} word
 * @returns {boolean}
 */
function markWord(root, word) {
  /** @type {Text[]} */
  const nodes = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ALL, (node) =>
    node instanceof Element && node.matches('button, h2, .cut, .events') ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT);
  while (walker.nextNode()) if (walker.currentNode instanceof Text) nodes.push(walker.currentNode);
  const text = nodes.map((node) => node.data).join('');
  // Laid out, JSON has gained escapes and white space.
  const pattern = [...word].map((character, i) => (/["\\]/.test(character) ? '\\\\?' : '') +
    (i > 0 && /[{[,:]/.test(word[i - 1]) || i > 0 && /[}\]]/.test(character) ? '\\s*' : '') + character.replace(/[\\^$.*+?()[\]{}|]/, '\\$&'));
  let marks = 0, next = 0, offset = 0;
  for (const { 0: hit, index } of blanked(text).matchAll(new RegExp(pattern.join(''), 'giu'))) {
    for (const end = index + hit.length; offset < end;) {
      const node = nodes[next], length = Math.min(node.length, (offset < index ? index : end) - offset);
      if (length < node.length) nodes[next] = node.splitText(length);
      else next++;
      if (offset >= index) {
        const mark = make('mark', '');
        node.replaceWith(mark);
        mark.append(node);
      }
      offset += length;
    }
    if (++marks === MARK_LIMIT) break;
  }
  return marks > 0;
}

/**
 * Marks the words of a search, and opens what hides one that is not in view.
 * Of a rest that would take seconds to lay out, it shows what is around the hit.
 * @param {Element} root
 * @param {string[]} words
 */
function reveal(root, words) {
  for (const word of words) {
    while (!markWord(root, word)) {
      const closed = [...root.querySelectorAll('.more, details')].find((element) => unopened.get(element)?.text().toLowerCase().includes(word));
      if (!closed) break;
      const rest = unopened.get(closed), text = rest.text();
      if (closed.matches('.more') && text.length > 3 * PAYLOAD_LIMIT) {
        const at = text.toLowerCase().indexOf(word), around = make('span', 'block around', `… ${text.slice(Math.max(at - 400, 0), at + 400).trim()} …`);
        closed.before(around);
        markWord(around, word);
        break;
      }
      rest.open();
    }
  }
}

/**
 * Returns a button that copies a text. Where the browser forbids that, as on a
 * page served without TLS, the text is shown and selected.
 * @param {string} label
 * @param {string} text
 * @param {string} [advice]
 * @returns {HTMLButtonElement}
 */
function copyButton(label, text, advice = '') {
  const button = make('button', 'copy', label);
  button.addEventListener('click', async () => {
    const note = Object.assign(make('div', 'copied muted'), { role: 'status' });
    button.closest('section')?.querySelector('.copied')?.remove();
    button.parentElement?.after(note);
    try {
      await navigator.clipboard.writeText(text);
      note.append('Copied. ' + advice);
    } catch {
      note.append('The browser does not let this page copy. Copy the selected text. ' + advice);
      const field = note.appendChild(Object.assign(make('textarea', 'block'), { value: text, readOnly: true, ariaLabel: label }));
      field.focus();
      field.select();
    }
  });
  return button;
}

/**
 * Returns the position behind the string that opens at start.
 * @param {string} json
 * @param {number} start
 * @returns {number}
 */
function stringEnd(json, start) {
  let i = start + 1;
  while (i < json.length && json[i] !== '"') i += json[i] === '\\' ? 2 : 1;
  return i + 1;
}

/** @typedef {{text?: unknown, data?: unknown, blob?: unknown, mimeType?: unknown, resource?: Block, content?: unknown}} Block */

/**
 * Shows the text, images and sounds of a response as the model or user got them,
 * and then the message.
 * @param {string} response
 * @returns {HTMLElement}
 */
function content(response) {
  const result = JSON.parse(response).result ?? {};
  /** @type {(Block | null | undefined)[]} */
  const messages = [result.messages].flat();
  /** @type {(Block | null | undefined)[]} */
  const blocks = [result.content, result.contents, messages.map((message) => message?.content)].flat(2);
  const inner = blocks.map((block) => block?.resource ?? block ?? {});
  return make('div', '', some(inner, blockElement), highlighted(response, new Set(inner.map((block) => block.text))));
}

/**
 * @param {Block} block
 * @returns {HTMLElement | undefined}
 */
function blockElement({ text, data, blob, mimeType }) {
  if (typeof text === 'string') return make('pre', 'block', isJSON(text) ? highlighted(text) : longText(text));
  const encoded = data ?? blob;
  const type = /^(image|audio)\/[\w.+-]+/.exec(typeof mimeType === 'string' ? mimeType : '');
  if (typeof encoded !== 'string' || !type) return undefined;
  // An SVG in an img element runs no script and loads nothing.
  const media = type[1] === 'image'
    ? Object.assign(make('img', 'block'), { alt: type[0] })
    : Object.assign(make('audio', 'block'), { controls: true });
  media.src = `data:${type[0]};base64,${encoded}`;
  return media;
}

/**
 * Returns a line that opens to show a message, which is laid out only then.
 * @param {HTMLElement} summary
 * @param {string} json
 * @returns {HTMLElement}
 */
function folded(summary, json) {
  const details = make('details', '', summary);
  const fill = () => unopened.delete(details) && details.appendChild(highlighted(json));
  unopened.set(details, { text: () => plainText(json), open: () => { details.open = Boolean(fill()); } });
  details.addEventListener('toggle', () => {
    const message = fill();
    if (message) announce(message);
  });
  return details;
}

