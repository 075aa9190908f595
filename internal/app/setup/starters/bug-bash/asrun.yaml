# The keys whose signatures this project trusts.
signers:
  - {name: publisher, key: asrun.pub}

site:
  title: {{title}}

models:
  default: anthropic/claude-sonnet-5-5

explore:
  command: [node, explorer/explorer.mjs]
  # If your browser has another name, put it here and in BROWSER.
  programs: [chromium]
  env: [BROWSER=chromium]
  app:
    command: [node, app/server.mjs]
    port: 3000
