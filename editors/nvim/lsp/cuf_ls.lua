---@type vim.lsp.Config
return {
  cmd = { 'cuf-ls' },
  filetypes = { 'fortran', 'opencl', 'hip', 'cuda' },
  root_markers = { 'cuf.toml', '.git' },
  init_options = { rendersResults = true, sharesHosts = true },
  capabilities = { workspace = { didChangeWatchedFiles = { dynamicRegistration = true } } },
  before_init = function(params)
    local options = params.initializationOptions --[[@as table]]
    options.hasCppServer = require('cuf.hosts').has_cpp_server()
    -- Until Neovim can be asked to pull again, only pushing updates the files that use an edited one.
    if not vim.tbl_get(params.capabilities, 'workspace', 'diagnostics', 'refreshSupport') then
      params.capabilities.textDocument.diagnostic = nil
    end
  end,
  commands = {
    ['cuf.showPtx'] = function(command, context)
      require('cuf.ptx').show(command, context.bufnr)
    end,
    ['cuf.runKernel'] = function(command, context)
      require('cuf.run').start(command, context.bufnr)
    end,
    ['cuf.runProgram'] = function(_, context)
      require('cuf.program').start(context.bufnr)
    end,
  },
}
