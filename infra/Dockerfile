# One image for every process. From the repository's root: docker build --file infra/Dockerfile --tag itemwise .
FROM node:26 AS build
WORKDIR /app
COPY . .
RUN npm ci --ignore-scripts && npm run build

FROM node:26-slim
WORKDIR /app
COPY package.json package-lock.json LICENSE ./
# The workspaces are bundled in dist. Optional dependencies stay, because they hold the password hasher's binary.
RUN npm ci --ignore-scripts --omit=dev --workspaces=false && npm cache clean --force
COPY --from=build /app/dist dist
COPY prisma/migrations prisma/migrations
COPY examples examples
RUN ln -s /app/dist/cli.js /usr/local/bin/itemwise && install --directory --owner node --group node --mode 700 /data

# Without DATABASE_URL, the embedded database lives in /data.
ENV NODE_ENV=production ITEMWISE_HOST=0.0.0.0 ITEMWISE_DATA_DIR=/data
USER node
EXPOSE 3000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["node", "--eval", "fetch('http://127.0.0.1:3000/health').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["itemwise"]
CMD ["serve"]
