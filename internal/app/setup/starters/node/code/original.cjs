module.exports = user => user.id;
