module.exports = () => 999;
