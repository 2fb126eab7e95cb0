module.exports = require('tensorweft/ort');
