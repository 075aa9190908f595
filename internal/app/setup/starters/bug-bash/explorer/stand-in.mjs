// A stand-in for a model, so that the example can be tried with no key. It
// speaks both APIs and follows a script: enter a code twice, then read the
// total off the page. Usage: node explorer/stand-in.mjs PORT
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** @typedef {[name: string, input: object][]} Calls */

/** @type {Calls} */
const enterCode = [['click', { control: 1 }], ['type', { text: 'SAVE10' }], ['click', { control: 2 }]];

/**
 * @param {string} conversation all of it, as JSON
 * @param {number} turn
 * @returns {Calls}
 */
function script(conversation, turn) {
  if (!conversation.includes('Buy two mugs')) {
    return turn === 0 ? [['press', { key: 'Tab' }], ['type', { text: '3' }], ['press', { key: 'Enter' }]] : [];
  }
  if (turn === 0) return [['click', { control: 0 }], ['type', { text: '2' }], ...enterCode];
  if (turn === 1) return [...enterCode, ['look', {}]];
  const total = conversation.match(/Total: \$[\d.]+/g)?.at(-1);
  if (turn > 2 || total === 'Total: $18.00') return [];
  return [['report', {
    title: 'The code SAVE10 can be used more than once',
    severity: 'high',
    expected: 'Total: $18.00',
    actual: total,
    steps: ['Set Mugs to 2.', 'Enter the code SAVE10 and update the cart.', 'Enter it again and update the cart.'],
  }]];
}

const server = createServer(async (request, response) => {
  const body = /** @type {{messages: {role: string}[]}} */ (await json(request));
  const conversation = JSON.stringify(body, (key, value) => (key === 'data' ? '' : value));
  const turn = body.messages.filter((message) => message.role === 'assistant').length;
  const calls = script(conversation, turn).map(([name, input], i) => ({ id: `call_${turn}_${i}`, name, input }));
  const done = calls.length === 0;
  const tokens = Math.ceil(conversation.length / 4);
  const message = {
    content: done ? [{ type: 'text', text: 'Done.' }] : calls.map((call) => ({ type: 'tool_use', ...call })),
    stop_reason: done ? 'end_turn' : 'tool_use',
    usage: { input_tokens: tokens, output_tokens: 100 },
  };
  const tool_calls = calls.map(({ id, name, input }) => ({ id, type: 'function', function: { name, arguments: JSON.stringify(input) } }));
  const completion = {
    choices: [done ? { message: { content: 'Done.' }, finish_reason: 'stop' } : { message: { content: null, tool_calls }, finish_reason: 'tool_calls' }],
    usage: { prompt_tokens: tokens, completion_tokens: 100 },
  };
  response.setHeader('Content-Type', 'application/json');
  response.end(JSON.stringify(request.url === '/v1/messages' ? message : completion));
});

server.listen(Number(process.argv[2]), '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${/** @type {import('node:net').AddressInfo} */ (server.address()).port}`);
});
