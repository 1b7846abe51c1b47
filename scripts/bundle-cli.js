// Makes the package's `bin`: the command line as a CommonJS bundle. Node takes over a millisecond to load each ES
// module, which would be most of the time of a verb such as `list`.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { build } from 'vite'

const root = join(import.meta.dirname, '..')
const outDir = join(process.env.BUILD_DIR ?? join(root, 'dist'), 'src/cli')
const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))

const holdfast = {
  name: 'holdfast-cli',
  enforce: 'pre',
  // The server's commands stay as the compiler made them.
  resolveId: (source, importer, { kind }) =>
    kind === 'dynamic-import' && importer.endsWith('/server-commands.ts')
      ? { id: source.replace(/\.ts$/, '.js'), external: true }
      : undefined,
  load: (id) => (id.endsWith('/src/version.ts') ? `export const version = ${JSON.stringify(version)}` : undefined),
}

await build({
  configFile: false,
  root,
  logLevel: 'warn',
  publicDir: false,
  plugins: [holdfast],
  ssr: { noExternal: true },
  build: {
    ssr: 'src/cli/main.ts',
    outDir,
    emptyOutDir: false,
    minify: true,
    target: 'node20.19',
    license: { fileName: 'bundled/licenses.md' },
    rolldownOptions: {
      makeAbsoluteExternalsRelative: false,
      output: { format: 'cjs', entryFileNames: 'holdfast.cjs', chunkFileNames: 'bundled/[name].cjs' },
    },
  },
})

// So that the tests and `npm start` run what users run.
writeFileSync(
  join(outDir, 'main.js'),
  "#!/usr/bin/env node\nprocess.getBuiltinModule('node:module').createRequire(import.meta.url)('./holdfast.cjs')\n",
)
