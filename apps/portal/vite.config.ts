import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

/** Where `npm start` listens. */
const service = 'http://127.0.0.1:3000';

export default defineConfig({
  plugins: [react()],
  build: { outDir: '../../dist/portal', emptyOutDir: true, chunkSizeWarningLimit: 1_000, reportCompressedSize: false },
  server: { proxy: { '/trpc': service, '/files': service } },
});
