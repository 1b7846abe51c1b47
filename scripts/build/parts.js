// The parts of `dist`. Each resolves with its `files`, by their names in `dist`, and the sources that it `read`.
import { exec } from 'node:child_process'
import { createHash } from 'node:crypto'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, dirname, join, relative } from 'node:path'
import { promisify } from 'node:util'
import { brotliCompress, constants, gzip } from 'node:zlib'
import { build, mergeConfig, normalizePath } from 'vite'
import { compiledCatalogues, compileMessages, compileMessagesIn } from './messages.js'
import { dist, filesIn, root } from './state.js'

/**
 * The lowest browsers, as the README states them. Syntax and CSS are lowered to these, but no API is filled in:
 * `URL.canParse` sets the first two, and `:has()` the third.
 */
const BROWSERS = ['safari17', 'ios17', 'chrome120', 'edge120', 'firefox121']

const contentsOf = (folder) => filesIn(folder).map((name) => [name, readFileSync(join(folder, name))])
const within = (folder, files) => files.map(([name, bytes]) => [join(folder, name), bytes])
const licenceOf = (file) => `\n## ${dirname(file)}\n\n${readFileSync(join(root, 'node_modules', file), 'utf8')}`

/** Every keeper loads the message function, so in the single modules too it gets parsed messages and a small FormatJS. */
async function withoutParser(files) {
  const formatjs = await bundle('lib/i18n', {
    ssr: { noExternal: true },
    build: { ssr: 'lib/i18n/formatjs.ts', sourcemap: false },
  })
  const parsed = files.map(([name, bytes]) => [
    name,
    name.endsWith('.js') ? compileMessagesIn(name, String(bytes)) : bytes,
  ])
  return [...new Map([...parsed, ...within('lib/i18n', formatjs.files), ...compiledCatalogues()])]
}

/** One module for each source file: what the package exports, and what is spawned or loaded by URL. Lint checks the types. */
export async function modules() {
  const out = mkdtempSync(join(tmpdir(), 'holdfast-build-'))
  try {
    await promisify(exec)(`"${join(root, 'node_modules/.bin/tsc')}" --noCheck --outDir "${out}"`, { cwd: root })
    return { files: await withoutParser(contentsOf(out)), read: [] }
  } finally {
    rmSync(out, { recursive: true, force: true })
  }
}

/** Runs Vite in memory. The files' names are relative to `folder` of `dist`. */
async function bundle(folder, config) {
  const read = []
  const noteSources = {
    name: 'note-sources',
    buildEnd() {
      for (const id of this.getModuleIds()) if (id.startsWith(normalizePath(root))) read.push(relative(root, id))
    },
  }
  const shared = {
    root,
    configFile: false,
    publicDir: false,
    logLevel: 'warn',
    plugins: [noteSources, compileMessages],
    build: {
      target: folder === 'web' ? BROWSERS : undefined,
      outDir: join(dist, folder),
      write: false,
      sourcemap: true,
      reportCompressedSize: false,
    },
  }
  const { output } = await build(mergeConfig(shared, config))
  const files = output.map(({ fileName, code, source }) => [fileName, code ?? source])
  return { files, read: read.filter((name) => !name.startsWith('node_modules')) }
}

/**
 * A bundle for Node. It holds every package but the `external` ones.
 * `outside(file, importer)` gives the specifier of a source file that is to be left out of it.
 */
async function nodeBundle({ entry, external = [], outside, output, ...options }) {
  function resolveId(id, importer, { kind }) {
    const specifier = importer && id.startsWith('.') && outside(join(importer, '..', id), importer, kind)
    return specifier ? { id: specifier, external: true } : undefined
  }
  const { files, read } = await bundle('bundle', {
    plugins: [{ name: 'leave-out', enforce: 'pre', resolveId }],
    ssr: { noExternal: true, external },
    build: {
      ssr: entry,
      target: 'node20.19',
      rolldownOptions: { makeAbsoluteExternalsRelative: false, output },
      ...options,
    },
  })
  return { files: within('bundle', files), read }
}

const compiled = (file) => `#${normalizePath(relative(root, file)).replace(/\.ts$/, '.js')}`

/** The command, as CommonJS. Node takes over a millisecond to load each ES module: most of the time of a verb such as `list`. */
export const cli = () =>
  nodeBundle({
    entry: 'src/cli/main.ts',
    outside(file, importer, kind) {
      if (kind !== 'dynamic-import' || basename(importer) !== 'server-commands.ts') return undefined
      return basename(file) === 'serve.ts' ? '#bundle/serve.js' : compiled(file)
    },
    minify: true,
    license: { fileName: 'licenses.md' },
    // Chunks have a hash, so that a running program still finds its own after the next build.
    output: { format: 'cjs', entryFileNames: 'holdfast.cjs', chunkFileNames: 'cli-[name]-[hash].cjs' },
  })

/** The server with its libraries. Loading their modules one by one would take half of its start-up time. */
export const server = () =>
  nodeBundle({
    entry: 'src/cli/serve.ts',
    // These find files relative to themselves, or are large and loaded only when needed: Fastify's compilers never are.
    external: [
      '@anthropic-ai/claude-agent-sdk',
      '@fastify/ajv-compiler',
      '@fastify/fast-json-stringify-compiler',
      '@fastify/swagger-ui',
      '@photostructure/sqlite',
      'light-my-request',
      'prom-client',
      'web-push',
    ],
    // Modules that are loaded by URL throw Refusals too, so there must be only one such class.
    outside: (file) => basename(file) === 'refusal.ts' && compiled(file),
    license: { fileName: 'serve-licenses.md' },
    output: {
      chunkFileNames: 'serve-[name]-[hash].js',
      // V8 keeps the source in memory, at two bytes a character unless it is ASCII. Names and lines stay, for stack traces.
      comments: false,
      minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
    },
  })

/** Large libraries that few sessions need. They are fetched when one does, and not with the app. */
const ON_DEMAND = /katex|pdf|diagram\.html/i

const isMap = ([name]) => name.endsWith('.map')

/** The service worker, which is told what to keep. */
function serviceWorker(files) {
  const hash = createHash('sha256')
  for (const [, bytes] of files) hash.update(bytes)
  return bundle('web', {
    define: { BUILD: { version: hash.digest('hex').slice(0, 16), files: files.map(([name]) => normalizePath(name)) } },
    build: { rolldownOptions: { input: join(root, 'src/web/worker/main.ts'), output: { entryFileNames: 'sw.js' } } },
  })
}

/** A file's gzip and Brotli forms. Brotli is slow, so those in `dist` serve again if the file has not changed. */
function compressed([name, bytes]) {
  const last = (suffix) => readFileSync(join(dist, name + suffix))
  // The best compression of those megabytes would take longer than the rest of the build.
  const [level, quality] = ON_DEMAND.test(name) ? [6, 5] : [9, 11]
  const forms = {
    '.gz': () => promisify(gzip)(bytes, { level }),
    '.br': () => promisify(brotliCompress)(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: quality } }),
  }
  return Object.entries(forms).map(async ([suffix, compress]) => {
    try {
      if (last('').equals(Buffer.from(bytes))) return [name + suffix, last(suffix)]
    } catch {}
    return [name + suffix, await compress()]
  })
}

/**
 * The page in which Mermaid draws. It has Mermaid's own build, as it is, and inline: a sandbox sends no credentials to a
 * proxy that asks for them. Its policy lets only these scripts run.
 */
async function diagramPage() {
  const frame = await bundle('web', {
    build: {
      sourcemap: false,
      rolldownOptions: { input: join(root, 'src/web/text/diagram-frame.ts'), output: { format: 'iife' } },
    },
  })
  const scripts = [readFileSync(join(root, 'node_modules/mermaid/dist/mermaid.min.js'), 'utf8'), frame.files[0][1]].map(
    (script) => script.replace(/<(?=!--|\/script)/gi, '\\x3c'),
  )
  const hashes = scripts.map((script) => `'sha256-${createHash('sha256').update(script).digest('base64')}'`)
  const policy = `<meta http-equiv="Content-Security-Policy" content="script-src ${hashes.join(' ')}">`
  const body = scripts.map((script) => `<script>${script}</script>`).join('')
  return ['diagram.html', `<!doctype html><meta charset="utf-8">${policy}<body>${body}`]
}

/** KaTeX names each font in three formats, and every browser takes the first. */
const onlyWoff2 = {
  name: 'only-woff2',
  enforce: 'pre',
  transform: {
    filter: { id: /katex\.min\.css/ },
    handler: (css) => ({ code: css.replace(/,url\([^)]+\.(woff|ttf)\) format\([^)]+\)/g, ''), map: null }),
  },
}

/** The list, and then a conversation, come as one script each. Split by what other screens share, they would be dozens. */
const SCRIPTS = [
  { name: 'app', tags: ['$initial'], priority: 1 },
  { name: 'chat', test: /web[\\/]chat[\\/]chat\.tsx$/ },
]

export async function web() {
  const app = await bundle('web', {
    root: join(root, 'src/web'),
    resolve: { alias: { entities: join(root, 'src/web/text/entities.ts') } },
    base: './',
    publicDir: 'public',
    plugins: [onlyWoff2],
    build: {
      // The content security policy allows no font in a `data:` address.
      assetsInlineLimit: 0,
      cssCodeSplit: false,
      modulePreload: { polyfill: false },
      license: { fileName: 'licenses.txt' },
      rolldownOptions: { output: { entryFileNames: 'assets/app-[hash].js', codeSplitting: { groups: SCRIPTS } } },
    },
  })
  // Vite lists the licences of the page's libraries, but not those of a worker's.
  app.files.find(([name]) => name === 'licenses.txt')[1] += [
    'highlight.js/LICENSE',
    'lowlight/license',
    'mermaid/LICENSE',
  ]
    .map(licenceOf)
    .join('')
  const page = [...app.files, await diagramPage(), ...contentsOf(join(root, 'src/web/public'))]
  const worker = await serviceWorker(page.filter((file) => !isMap(file) && !ON_DEMAND.test(file[0])))
  const files = within('web', [...page, ...worker.files])
  const forms = await Promise.all(files.filter(([name]) => !/\.(png|map|woff2)$/.test(name)).flatMap(compressed))
  // The forms are written first, so that a build that is cut short leaves no new file with old ones.
  return { files: [...forms, ...files], read: [...app.read, ...worker.read] }
}
