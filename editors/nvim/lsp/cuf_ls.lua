---@type vim.lsp.Config
return {
  cmd = { 'cuf-ls' },
  filetypes = { 'fortran', 'opencl', 'hip', 'cuda' },
  root_markers = { 'cuf.toml', '.git' },
  init_options = { rendersResults = true },
  commands = {
    ['cuf.showPtx'] = function(command, context)
      require('cuf.ptx').show(command, context.bufnr)
    end,
    ['cuf.runKernel'] = function(command, context)
      require('cuf.run').start(command, context.bufnr)
    end,
  },
}
