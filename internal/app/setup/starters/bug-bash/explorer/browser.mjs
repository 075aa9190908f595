// Drives Chromium through the DevTools protocol, over a pair of pipes.
import { spawn } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const flags = [
  '--headless', '--remote-debugging-pipe', '--disable-gpu', '--disable-quic', '--disable-dev-shm-usage', '--no-first-run',
  '--disable-background-networking', '--disable-component-update', '--disable-sync',
  // Chromium's own sandbox cannot start inside asrun's, which is then the only one.
  '--no-sandbox',
];

/** The keys that can be pressed, with their codes. */
export const keys = { Tab: 9, Enter: 13, Escape: 27, Space: 32, Backspace: 8, ArrowUp: 38, ArrowDown: 40 };

// These two run in the page.
const controls = `[...document.querySelectorAll('a[href], button, input, select, textarea, [role=button]')].filter((e) => e.checkVisibility())`;
const description = `[location.pathname + location.search, document.body?.innerText.slice(0, 4000), 'Controls:',
  ...${controls}.slice(0, 100).map((e, i) => '[' + i + '] ' + e.localName + ' ' +
    JSON.stringify((e.ariaLabel || e.labels?.[0]?.innerText || e.innerText).trim().slice(0, 80)) +
    (e.value ? ' = ' + JSON.stringify(e.value.slice(0, 80)) : '') + (e === document.activeElement ? ' (focused)' : '')),
].join('\\n')`;

export class Browser {
  #process;
  /** @type {Map<number, (reply: any) => void>} */
  #waiting = new Map();
  #lastId = 0;
  /** @type {string | undefined} */
  #session;
  #loading = false;
  /** @type {string[]} */
  #errors = [];

  /** @param {string} program */
  constructor(program) {
    const profile = `--user-data-dir=${mkdtempSync(join(tmpdir(), 'profile-'))}`;
    this.#process = spawn(program, [...flags, profile], { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
    this.#process.on('exit', (code, signal) => {
      throw new Error(`${program} ended early: ${signal ?? code}`);
    });
    let unread = '';
    const replies = /** @type {import('node:stream').Readable} */ (this.#process.stdio[4]);
    replies.setEncoding('utf8').on('data', (text) => {
      const messages = (unread + text).split('\0');
      unread = messages.pop() ?? '';
      for (const message of messages) this.#receive(JSON.parse(message));
    });
  }

  /** @param {any} message */
  #receive(message) {
    this.#waiting.get(message.id)?.(message);
    this.#waiting.delete(message.id);
    if (['Page.frameRequestedNavigation', 'Page.frameStartedLoading'].includes(message.method)) this.#loading = true;
    if (message.method === 'Page.frameStoppedLoading') this.#loading = false;
    if (message.method === 'Runtime.exceptionThrown') {
      this.#errors.push(`Uncaught ${message.params.exceptionDetails.exception?.description}`.slice(0, 500));
    }
    if (message.method === 'Page.javascriptDialogOpening') {
      this.#errors.push(`A dialog said: ${message.params.message}`.slice(0, 500));
      void this.#send('Page.handleJavaScriptDialog', { accept: true });
    }
  }

  /**
   * @param {string} method
   * @returns {Promise<any>}
   */
  #send(method, params = {}) {
    const id = ++this.#lastId;
    const commands = /** @type {import('node:stream').Writable} */ (this.#process.stdio[3]);
    commands.write(`${JSON.stringify({ id, method, params, sessionId: this.#session })}\0`);
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, ({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result)));
    });
  }

  /** @param {string} expression */
  async #evaluate(expression) {
    const { result, exceptionDetails } = await this.#send('Runtime.evaluate', { expression, returnByValue: true });
    if (exceptionDetails) throw new Error(result.description);
    return result.value;
  }

  /**
   * Opens the one tab.
   * @param {number} width
   * @param {number} height
   */
  async start(width, height) {
    const { targetId } = await this.#send('Target.createTarget', { url: 'about:blank' });
    this.#session = (await this.#send('Target.attachToTarget', { targetId, flatten: true })).sessionId;
    await this.#send('Page.enable');
    await this.#send('Runtime.enable');
    await this.#send('Emulation.setDeviceMetricsOverride', { width, height, deviceScaleFactor: 1, mobile: width < 600 });
  }

  /** @param {string} url */
  async open(url) {
    const { errorText } = await this.#send('Page.navigate', { url });
    if (errorText) throw new Error(errorText);
  }

  async back() {
    await this.#evaluate('history.back()');
  }

  /** @param {number} control its number in the page's description */
  async click(control) {
    const { x, y } = await this.#evaluate(`{
      const e = ${controls}[${Number(control)}];
      if (!e) throw new Error('there is no such control');
      e.scrollIntoView({ block: 'center' });
      const box = e.getBoundingClientRect();
      ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });
    }`);
    for (const type of ['mousePressed', 'mouseReleased']) {
      await this.#send('Input.dispatchMouseEvent', { type, x, y, button: 'left', clickCount: 1 });
    }
  }

  /** @param {string} text what replaces the content of the focused field */
  async type(text) {
    await this.#evaluate('document.activeElement.select?.()');
    await this.#send('Input.insertText', { text });
  }

  /** @param {keyof typeof keys} name */
  async press(name) {
    const key = { key: name === 'Space' ? ' ' : name, code: name, windowsVirtualKeyCode: keys[name] };
    const text = name === 'Enter' || name === 'Space' ? String.fromCharCode(keys[name]) : undefined;
    await this.#send('Input.dispatchKeyEvent', { type: 'keyDown', text, ...key });
    await this.#send('Input.dispatchKeyEvent', { type: 'keyUp', ...key });
  }

  /** Waits for the page to load, and returns its text, its controls and its errors. */
  async describe() {
    await sleep(50);
    await this.#evaluate('0').catch(() => {}); // the page has now said whether it is leaving
    for (let waited = 0; this.#loading && waited < 30_000; waited += 25) await sleep(25);
    return [await this.#evaluate(description), ...this.#errors.splice(0, 10)].join('\n');
  }

  /** @returns {Promise<string>} a PNG, as base64 */
  async screenshot() {
    return (await this.#send('Page.captureScreenshot')).data;
  }

  close() {
    this.#process.removeAllListeners('exit').kill('SIGKILL');
  }
}
