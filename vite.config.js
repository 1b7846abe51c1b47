import { createHash } from 'node:crypto'
import { appendFile, readdir, readFile, writeFile } from 'node:fs/promises'
import { dirname, join, relative } from 'node:path'
import { promisify } from 'node:util'
import { brotliCompress, gzip } from 'node:zlib'
import { defineConfig, normalizePath } from 'vite'

const root = join(import.meta.dirname, 'src/web')
const outDir = join(process.env.BUILD_DIR ?? join(import.meta.dirname, 'dist'), 'web')

const urlOf = (file) => normalizePath(relative(outDir, file))

async function builtFiles() {
  const entries = await readdir(outDir, { recursive: true, withFileTypes: true })
  return entries
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .sort()
}

/** Tells the service worker what to keep. Its text then changes with any file, which is what makes browsers update. */
async function stampServiceWorker() {
  const worker = join(outDir, 'sw.js')
  const files = (await builtFiles()).filter((file) => file !== worker)
  const hash = createHash('sha256')
  for (const file of files) hash.update(await readFile(file))
  const build = { version: hash.digest('hex').slice(0, 16), files: files.map(urlOf) }
  await writeFile(worker, `const BUILD=${JSON.stringify(build)};${await readFile(worker, 'utf8')}`)
}

/** Vite lists the licences of the page's libraries, but not those of a worker's. */
async function creditHighlighter() {
  for (const file of ['highlight.js/LICENSE', 'lowlight/license']) {
    const licence = await readFile(join(import.meta.dirname, 'node_modules', file), 'utf8')
    await appendFile(join(outDir, 'licenses.txt'), `\n## ${dirname(file)}\n\n${licence}`)
  }
}

async function compress(file) {
  const bytes = await readFile(file)
  await writeFile(`${file}.gz`, await promisify(gzip)(bytes, { level: 9 }))
  await writeFile(`${file}.br`, await promisify(brotliCompress)(bytes))
}

export default defineConfig({
  root,
  base: './',
  logLevel: 'warn',
  build: {
    outDir,
    emptyOutDir: true,
    cssCodeSplit: false,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    license: { fileName: 'licenses.txt' },
    rolldownOptions: {
      input: { app: join(root, 'index.html'), sw: join(root, 'worker/main.ts') },
      output: {
        entryFileNames: ({ name }) => (name === 'sw' ? 'sw.js' : 'assets/[name]-[hash].js'),
      },
    },
  },
  plugins: [
    {
      name: 'holdfast-finish',
      async writeBundle() {
        await creditHighlighter()
        await stampServiceWorker()
        await Promise.all((await builtFiles()).filter((file) => !file.endsWith('.png')).map(compress))
      },
    },
  ],
})
