import { Cell } from '../ui/store.ts'

/** Opens the browser's own install dialog, while the browser offers one. */
export const installPrompt = new Cell<(() => void) | undefined>(undefined)

export function listenForInstallOffer() {
  addEventListener('beforeinstallprompt', (offer) =>
    installPrompt.set(() => {
      installPrompt.set(undefined)
      void (offer as Event & { prompt(): Promise<unknown> }).prompt()
    }),
  )
}
