// A shop of one page, which keeps its cart in the address.
import { createServer } from 'node:http';
import { total } from './cart.cjs';

/** @param {URLSearchParams} query */
function page(query) {
  const mugs = Math.min(Math.max(Math.trunc(Number(query.get('mugs'))) || 1, 1), 99);
  const codes = query.getAll('code').filter((code) => /^\w+$/.test(code));
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Mug shop</title>
<style>
  body { font: 1.25rem/1.5 system-ui, sans-serif; max-width: 26rem; margin: 3rem auto; padding: 0 1rem }
  label, input { display: block } input, button { font: inherit; margin-bottom: 1rem }
</style>
<h1>Mug shop</h1>
<p>A mug costs $10.00. The code SAVE10 takes 10% off your order.</p>
<form>
  <label>Mugs <input name="mugs" type="number" min="1" max="99" value="${mugs}"></label>
  ${codes.map((code) => `<input type="hidden" name="code" value="${code}">`).join('')}
  <label>Discount code <input name="code"></label>
  <button>Update cart</button>
</form>
<p>Codes: ${codes.join(', ') || 'none'}</p>
<h2>Total: $${(total(mugs, codes) / 100).toFixed(2)}</h2>`;
}

createServer((request, response) => {
  response.setHeader('Content-Type', 'text/html');
  response.end(page(new URLSearchParams(request.url?.split('?')[1])));
}).listen(Number(process.env.PORT ?? 3000), '127.0.0.1');
