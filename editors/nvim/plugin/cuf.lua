if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('cuf needs Neovim 0.11 or later', vim.log.levels.ERROR)
  return
end

--- Common Lisp shares `.cl`, and its files start with a parenthesis or a Lisp comment.
---@param _ string
---@param buffer integer?
---@return string
local function opencl_or_lisp(_, buffer)
  local head = buffer and vim.api.nvim_buf_get_lines(buffer, 0, 20, false) or {}
  local text = vim.trim(table.concat(head, '\n'))
  return (text:match('^[(;]') or text:match('^#[|!]')) and 'lisp' or 'opencl'
end

--- Neovim guesses the source form of an extension that it does not know.
---@return string, fun(buffer: integer)
local function free_form_fortran()
  return 'fortran', function(buffer)
    vim.b[buffer].fortran_fixed_source = 0
  end
end

vim.filetype.add({
  extension = {
    cuf = free_form_fortran,
    CUF = free_form_fortran,
    cl = opencl_or_lisp,
    ocl = 'opencl',
    opencl = 'opencl',
    clh = 'opencl',
    hip = 'hip',
  },
})

local groups = {
  unused = 'DiagnosticUnnecessary',
  inactive = 'DiagnosticUnnecessary',
  device = 'Special',
  shared = 'Type',
}
for modifier, group in pairs(groups) do
  for _, filetype in ipairs({ 'fortran', 'opencl', 'hip', 'cuda' }) do
    local name = ('@lsp.mod.%s.%s'):format(modifier, filetype)
    vim.api.nvim_set_hl(0, name, { link = group, default = true })
  end
end

vim.api.nvim_create_user_command('CufPtx', function()
  require('cuf.server').act_at_cursor('cuf.showPtx')
end, { desc = 'Show the PTX of the kernel under the cursor' })

vim.api.nvim_create_user_command('CufRun', function()
  require('cuf.server').act_at_cursor('cuf.runKernel')
end, { desc = 'Run the kernel under the cursor' })

vim.api.nvim_create_user_command('CufTrace', function(command)
  require('cuf.server').act_at_cursor('cuf.runKernel', command.args)
end, { nargs = 1, desc = "Run the kernel under the cursor, and show one thread's values" })

vim.api.nvim_create_user_command('CufProgram', function()
  if require('cuf.server').attached() then
    require('cuf.program').start(vim.api.nvim_get_current_buf())
  end
end, { desc = "Run this buffer's main program in a terminal" })

vim.api.nvim_create_user_command('CufStop', function()
  require('cuf.run').cancel()
end, { desc = 'Stop the running kernel' })

vim.api.nvim_create_user_command('CufStatus', function()
  require('cuf.status').show()
end, { desc = 'Show the target, and what went unchecked in this buffer' })

vim.api.nvim_create_user_command('CufConfiguration', function(command)
  require('cuf.status').choose(command.args)
end, {
  nargs = 1,
  complete = function()
    return require('cuf.status').configurations()
  end,
  desc = "Switch to another of cuf.toml's configurations",
})

local autocommands = vim.api.nvim_create_augroup('cuf', {})

vim.api.nvim_create_autocmd({ 'BufEnter', 'LspAttach' }, {
  group = autocommands,
  callback = function()
    if #vim.lsp.get_clients({ name = 'cuf_ls' }) > 0 then
      require('cuf.headers').claim(vim.api.nvim_get_current_buf())
      require('cuf.status').watch()
    end
  end,
})

if vim.g.cuf_autostart ~= false then
  vim.lsp.enable('cuf_ls')
  -- Enabling a server detaches it from other file types, so this must come after that.
  vim.api.nvim_create_autocmd({ 'FileType', 'BufWritePost' }, {
    group = autocommands,
    callback = vim.schedule_wrap(function(event)
      if vim.api.nvim_buf_is_loaded(event.buf) then
        require('cuf.hosts').attach(event.buf)
      end
    end),
  })
end
