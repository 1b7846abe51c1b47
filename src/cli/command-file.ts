import { createRequire } from 'node:module'

/** The file of the `holdfast` command. The command is CommonJS, which has no `import.meta.resolve`. */
export const commandFile = () => createRequire(import.meta.url).resolve('#bundle/holdfast.cjs')
