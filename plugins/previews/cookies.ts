// A browser keeps cookies by host name, whatever the port. So one jar holds the preview's credential, the dev server's
// cookies, and those of whatever else has that name or a parent domain, such as a login in front of the app.
import { randomBytes } from 'node:crypto'

/** In the name of every cookie that Holdfast sets or renames. */
const RESERVED = 'holdfast-preview'

const pairsIn = (header = '') => header.split(';').flatMap((pair) => pair.trim() || [])
const nameOf = (pair: string) => pair.slice(0, Math.max(0, pair.indexOf('='))).trim()

const isSecure = (origin: string) => origin.startsWith('https:')
/** With `__Host-`, neither a script nor a sibling domain can set a second cookie of this name. */
const credentialName = (origin: string) => `${isSecure(origin) ? '__Host-' : ''}${RESERVED}`

export const credentialCookie = (origin: string, secret: string) =>
  `${credentialName(origin)}=${secret}; Path=/; HttpOnly; SameSite=Lax${isSecure(origin) ? '; Secure' : ''}`

/** The last one, since a cookie with a narrower path is sent first, and Holdfast sets none such. */
export function credentialIn(origin: string, header?: string) {
  const start = `${credentialName(origin)}=`
  return pairsIn(header)
    .findLast((pair) => pair.startsWith(start))
    ?.slice(start.length)
}

/** Set-Cookie lines that remove the renamed cookies of earlier previews. */
export const expireRenamed = (header?: string) =>
  pairsIn(header).flatMap((pair) => (pair.startsWith(`${RESERVED}-`) ? `${nameOf(pair)}=; Path=/; Max-Age=0` : []))

/**
 * Keeps one preview's cookies apart from the rest. An HttpOnly cookie is stored under a name that only this preview
 * has. Any other keeps its name, since scripts read it, and the page that opens the next preview deletes it.
 */
export class CookieFilter {
  readonly #prefix = `${RESERVED}-${randomBytes(6).toString('hex')}-`
  /** A cookie that comes under one of these names is not the dev server's. */
  #renamed: Set<string> | undefined

  toDevServer(header?: string) {
    const pairs = pairsIn(header)
    // What the browser has before the preview's first page has run is someone else's.
    const renamed = (this.#renamed ??= new Set(pairs.map(nameOf)))
    const own = pairs.flatMap((pair) => {
      if (pair.startsWith(this.#prefix)) return pair.slice(this.#prefix.length)
      return nameOf(pair).includes(RESERVED) || renamed.has(nameOf(pair)) ? [] : pair
    })
    return own.join('; ')
  }

  toBrowser(lines: string[]) {
    return lines.flatMap((line) => {
      const [pair = '', ...rest] = pairsIn(line)
      const name = nameOf(pair)
      if (!name || name.includes(RESERVED)) return []
      const attributes = rest.filter((attribute) => !/^domain\s*=/i.test(attribute))
      if (attributes.some((attribute) => /^httponly$/i.test(attribute))) this.#renamed?.add(name)
      if (this.#renamed?.has(name)) return [this.#prefix + pair, ...attributes].join('; ')
      // The last Path counts. Under a narrower one, the opening page could not delete it.
      return [pair, ...attributes, 'Path=/'].join('; ')
    })
  }
}
