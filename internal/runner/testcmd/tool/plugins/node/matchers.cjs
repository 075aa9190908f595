// Says which matchers of Jest and Vitest are equality checks, and what each compares.
'use strict';

const { data } = require('./values.cjs');

/** @typedef {(subject: any, args: any[], passed: boolean) => [expected: unknown, actual: unknown] | undefined} Sides */

/** @type {Sides} */
const plain = (subject, [expected]) => [expected, subject];
/** @type {(expected: unknown) => Sides} */
const constant = (expected) => (subject) => [expected, subject];
/** @type {(mock: any) => unknown[]} */
const calls = (mock) => mock?.mock?.calls ?? [];

/** @type {Record<string, Sides>} */
const SIDES = {
  toBe: plain,
  toEqual: plain,
  toStrictEqual: plain,
  toMatchObject: plain,
  toBeCloseTo: plain,
  toBeNull: constant(null),
  toBeUndefined: constant(undefined),
  toBeNaN: constant(NaN),
  // A getter is not run again: a length that passed is the one that was expected.
  toHaveLength: (subject, [length], passed) => [length, passed ? length : data(Object(subject), 'length')],
  toHaveProperty(subject, args) {
    const keys = typeof args[0] === 'string' && !Object.hasOwn(Object(subject), args[0]) ? args[0].split(/[.[\]]+/).filter(Boolean) : [args[0]].flat();
    return args.length > 1 ? [args[1], keys.reduce((on, key) => data(Object(on), key), subject)] : undefined;
  },
  toHaveBeenCalledTimes: (mock, [times]) => [times, calls(mock).length],
  toHaveBeenCalledWith: (mock, args) => [args, calls(mock).length === 1 ? calls(mock)[0] : calls(mock)],
  toHaveBeenLastCalledWith: (mock, args) => [args, calls(mock).at(-1)],
  toHaveBeenNthCalledWith: (mock, [nth, ...args]) => [args, calls(mock)[nth - 1]],
};
SIDES.toBeCalledTimes = SIDES.toHaveBeenCalledTimes;
SIDES.toBeCalledWith = SIDES.toHaveBeenCalledExactlyOnceWith = SIDES.toHaveBeenCalledWith;
SIDES.lastCalledWith = SIDES.toHaveBeenLastCalledWith;
SIDES.nthCalledWith = SIDES.toHaveBeenNthCalledWith;
// Chai's, which Vitest has too.
SIDES.equal = SIDES.equals = SIDES.eq = SIDES.eql = SIDES.eqls = plain;

module.exports = { SIDES };
