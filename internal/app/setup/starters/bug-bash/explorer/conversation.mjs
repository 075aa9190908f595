// Talks to the job's model through asrun's proxy, in either of its two APIs.
import { setTimeout as sleep } from 'node:timers/promises';

/** @typedef {{name: string, description: string, schema: object}} Tool */
/** @typedef {{id: string, name: string, input: string}} Call its input is JSON */
/** @typedef {{id: string, text: string, png?: string}} Result */

const { ASRUN_PROXY_URL = '', ASRUN_MODEL: model, ASRUN_MODEL_API: api, ASRUN_EFFORT: effort } = process.env;

/**
 * Tries a busy provider again, twice. It returns null once the job has used its steps.
 * @param {object} body
 * @returns {Promise<any>}
 */
async function post(body, triesLeft = 2) {
  const response = await fetch(ASRUN_PROXY_URL, { method: 'POST', body: JSON.stringify({ model, ...body }) });
  const answer = /** @type {any} */ (await response.json());
  if (response.ok) return answer;
  if (response.headers.get('asrun-refusal') === 'steps') return null;
  if (triesLeft === 0 || (response.status !== 429 && response.status < 500)) throw new Error(answer.error.message);
  await sleep(1000 * Math.min(Number(response.headers.get('retry-after') ?? 2), 60));
  return post(body, triesLeft - 1);
}

export class Conversation {
  /**
   * @param {string} instructions
   * @param {Tool[]} tools
   * @param {string} opening
   */
  constructor(instructions, tools, opening) {
    this.instructions = instructions;
    this.tools = tools;
    /** @type {object[]} */
    this.messages = [{ role: 'user', content: opening }];
  }

  /**
   * Hands the model the results of its last calls, and returns what it says and calls next.
   * @param {Result[]} results
   * @returns {Promise<{text: string, calls: Call[]} | null>}
   */
  next(results) {
    return api === 'anthropic' ? this.#nextMessage(results) : this.#nextChat(results);
  }

  /** @param {Result[]} results */
  async #nextMessage(results) {
    const content = results.map(({ id, text, png }) => ({
      type: 'tool_result',
      tool_use_id: id,
      content: png ? [{ type: 'text', text }, { type: 'image', source: { type: 'base64', media_type: 'image/png', data: png } }] : text,
    }));
    if (content.length > 0) this.messages.push({ role: 'user', content });
    const answer = await post({
      max_tokens: 8192,
      system: this.instructions,
      messages: this.messages,
      tools: this.tools.map(({ name, description, schema }) => ({ name, description, input_schema: schema })),
      cache_control: { type: 'ephemeral' },
      output_config: effort ? { effort } : undefined,
    });
    if (!answer) return null;
    /** @type {any[]} */
    const blocks = answer.content;
    this.messages.push({ role: 'assistant', content: blocks });
    return {
      text: blocks.map((block) => block.text ?? '').join(''),
      calls: blocks.filter((block) => block.type === 'tool_use').map(({ id, name, input }) => ({ id, name, input: JSON.stringify(input) })),
    };
  }

  /**
   * Sends no screenshots, since many of these models read only text.
   * @param {Result[]} results
   */
  async #nextChat(results) {
    this.messages.push(...results.map(({ id, text }) => ({ role: 'tool', tool_call_id: id, content: text })));
    const answer = await post({
      messages: [{ role: 'system', content: this.instructions }, ...this.messages],
      tools: this.tools.map(({ name, description, schema }) => ({ type: 'function', function: { name, description, parameters: schema } })),
      reasoning_effort: effort || undefined,
    });
    if (!answer) return null;
    /** @type {{content: string | null, tool_calls?: any[]}} */
    const { content, tool_calls } = answer.choices[0].message;
    this.messages.push({ role: 'assistant', content, tool_calls });
    return {
      text: content ?? '',
      calls: (tool_calls ?? []).map((call) => ({ id: call.id, name: call.function.name, input: call.function.arguments })),
    };
  }
}
