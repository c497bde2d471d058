local M = {}

local INSTALL = 'Install cuf with `pip install` of its wheel, or `cargo install --path .`'

function M.check()
  vim.health.start('cuf')
  local command = vim.lsp.config.cuf_ls.cmd
  local server = type(command) == 'table' and vim.fn.exepath(command[1]) or ''
  if server == '' then
    vim.health.error('cuf-ls is not on the PATH', INSTALL)
    return
  end
  local version = vim.system({ server, '--version' }, { text = true }):wait().stdout or ''
  vim.health.ok(('%s at %s'):format(vim.trim(version), server))

  local runner = vim.fn.exepath(vim.fs.joinpath(vim.fs.dirname(vim.fn.resolve(server)), 'cuf-run'))
  if runner == '' then
    vim.health.warn('cuf-run is not beside cuf-ls, so kernels cannot run', INSTALL)
  else
    local devices = vim.system({ runner, '--list-devices' }, { text = true }):wait().stdout or ''
    vim.health.ok('Devices:\n' .. vim.trim(devices))
  end

  for _, client in ipairs(vim.lsp.get_clients({ name = 'cuf_ls' })) do
    vim.health.info('Serving ' .. (client.root_dir or 'single files'))
  end
end

return M
