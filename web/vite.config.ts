// `vite build` writes the app as C source; `vite` serves it in front of a running `samovar serve`.
import { defineConfig } from 'vite';
import { embedAsC } from './embed';
import { writeNotices } from './notices';

const server = 'http://127.0.0.1:8765';

export default defineConfig({
  plugins: [embedAsC('dist', 'assets.c'), writeNotices('dist/notices.txt')],
  logLevel: 'warn',
  build: {
    target: 'es2022',
    chunkSizeWarningLimit: 2000,
    reportCompressedSize: false,
    rollupOptions: {
      onwarn: (warning, warn) => warning.code !== 'MODULE_LEVEL_DIRECTIVE' && warn(warning),
    },
  },
  server: { proxy: { '/api': { target: server, changeOrigin: true, headers: { origin: server } } } },
});
