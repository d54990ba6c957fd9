module.exports = (options) => ({
  ...options,
  output: { ...options.output, path: `${__dirname}/bundle`, filename: 'main.mjs' },
});
