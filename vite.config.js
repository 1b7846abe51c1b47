import { createHash } from 'node:crypto'
import { readdir, readFile, writeFile } from 'node:fs/promises'
import { join, relative } from 'node:path'
import { promisify } from 'node:util'
import { brotliCompress, gzip } from 'node:zlib'
import { defineConfig } from 'vite'

const root = join(import.meta.dirname, 'src/web')
const outDir = join(import.meta.dirname, 'dist/web')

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
  const build = { version: hash.digest('hex').slice(0, 16), files: files.map((file) => relative(outDir, file)) }
  await writeFile(worker, `const BUILD=${JSON.stringify(build)};${await readFile(worker, 'utf8')}`)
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
        // What the first screen needs travels as one file.
        codeSplitting: { groups: [{ name: 'core', tags: ['$initial'], test: (id) => !id.includes('/web/worker/') }] },
      },
    },
  },
  plugins: [
    {
      name: 'holdfast-finish',
      async writeBundle() {
        await stampServiceWorker()
        await Promise.all((await builtFiles()).filter((file) => !file.endsWith('.png')).map(compress))
      },
    },
  ],
})
