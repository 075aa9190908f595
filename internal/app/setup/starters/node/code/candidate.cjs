module.exports = user => user?.id ?? null;
