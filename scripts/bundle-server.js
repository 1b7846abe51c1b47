// Replaces the compiled `serve` command with one file that holds the server and TypeBox. Loading their 400 modules one by
// one would take a third of the server's start-up time, and 20 MB. Every other package stays a dependency.
import { readFileSync } from 'node:fs'
import { join, posix, relative, sep } from 'node:path'
import { build } from 'vite'

const root = join(import.meta.dirname, '..')
const FOLDER = 'src/cli'
/** Modules that are loaded by URL throw Refusals too, so there must be only one such class. */
const SHARED = join(root, 'plugins', 'refusal.ts')

/** From the bundle to a source file's compiled form. */
const compiled = (file) => posix.relative(FOLDER, relative(root, file).replaceAll(sep, '/')).replace(/\.ts$/, '.js')

const keepPlaces = {
  name: 'keep-places',
  enforce: 'pre',
  resolveId: (id, from) =>
    from && join(from, '..', id) === SHARED ? { id: compiled(SHARED), external: true } : undefined,
  transform: (code, file) =>
    code.replaceAll('import.meta.url', `new URL(${JSON.stringify(compiled(file))}, import.meta.url).href`),
}

await build({
  root,
  configFile: false,
  logLevel: 'warn',
  plugins: [keepPlaces],
  ssr: { noExternal: ['@sinclair/typebox'] },
  build: {
    ssr: `${FOLDER}/serve.ts`,
    outDir: join(process.env.BUILD_DIR ?? 'dist', FOLDER),
    emptyOutDir: false,
    target: 'node20',
    rolldownOptions: {
      makeAbsoluteExternalsRelative: false,
      output: {
        // With a hash, so that a running server still finds its own chunks after the next build.
        chunkFileNames: 'serve-[name]-[hash].js',
        postFooter: `/*\n${readFileSync(join(root, 'node_modules/@sinclair/typebox/license'), 'utf8')}*/`,
      },
    },
  },
})
