// eslint-disable-next-line @typescript-eslint/no-require-imports
const { isMissing } = require('./is-missing.mjs');

// Nest's default leaves every package outside the bundle. This puts them all in.
module.exports = (options, webpack) => ({
  ...options,
  externals: [],
  output: { ...options.output, path: `${__dirname}/bundle` },
  resolve: { ...options.resolve, extensionAlias: { '.js': ['.ts', '.js'] } },
  plugins: [
    // Only Nest's own optional packages are excused.
    new webpack.IgnorePlugin({
      checkResource: (name, importer) => /node_modules.@nestjs/.test(importer) && isMissing(name),
    }),
  ],
});
