/**
 * Returns what a cart costs, in cents.
 * @param {number} mugs
 * @param {string[]} codes the discount codes that were entered
 */
exports.total = (mugs, codes) => {
  let cents = mugs * 1000;
  for (const code of codes) {
    if (code === 'SAVE10') cents *= 0.9;
  }
  return Math.round(cents);
};
