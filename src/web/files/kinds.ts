/** An object URL has the app's origin, so none is ever given a type that can hold a script. SVG goes in a data URL. */
const MEDIA: Partial<Record<string, string>> = {
  png: 'image/png',
  jpg: 'image/jpeg',
  jpeg: 'image/jpeg',
  gif: 'image/gif',
  webp: 'image/webp',
  avif: 'image/avif',
  bmp: 'image/bmp',
  ico: 'image/x-icon',
  svg: 'image/svg+xml',
  mp3: 'audio/mpeg',
  m4a: 'audio/mp4',
  aac: 'audio/aac',
  wav: 'audio/wav',
  ogg: 'audio/ogg',
  opus: 'audio/ogg',
  flac: 'audio/flac',
  mp4: 'video/mp4',
  m4v: 'video/mp4',
  mov: 'video/mp4',
  webm: 'video/webm',
}

export const extensionOf = (path: string) => /\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? ''
export const mediaTypeOf = (path: string) =>
  Object.hasOwn(MEDIA, extensionOf(path)) ? MEDIA[extensionOf(path)] : undefined
export const isPicturePath = (path: string) => !!mediaTypeOf(path)?.startsWith('image/')
export const folderOf = (path: string) => path.slice(0, Math.max(0, path.lastIndexOf('/')))
