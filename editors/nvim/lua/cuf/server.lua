-- Requests to cuf-ls.
local M = {}

---@param buffer integer
---@return vim.lsp.Client?
function M.client(buffer)
  return vim.lsp.get_clients({ bufnr = buffer, name = 'cuf_ls' })[1]
end

--- Has the server carry out a command. Returns a function that cancels it.
---@param command lsp.Command
---@param buffer integer
---@param on_done fun(error: lsp.ResponseError?, result: any)
---@return fun()?
function M.execute(command, buffer, on_done)
  local client = M.client(buffer)
  if not client then
    return nil
  end
  local params = { command = command.command, arguments = command.arguments }
  local _, id = client:request('workspace/executeCommand', params, on_done, buffer)
  return id and function()
    client:cancel_request(id)
  end
end

--- Carries out the server's command `name` on the kernel under the cursor.
---@param name string
function M.act_at_cursor(name)
  local buffer = vim.api.nvim_get_current_buf()
  local client = M.client(buffer)
  if not client then
    vim.notify('cuf-ls is not attached here; see :checkhealth cuf', vim.log.levels.ERROR)
    return
  end
  local params = vim.tbl_extend(
    'error',
    vim.lsp.util.make_range_params(0, client.offset_encoding),
    { context = { diagnostics = {} } }
  )
  client:request('textDocument/codeAction', params, function(_, actions)
    for _, action in ipairs(actions or {}) do
      local command = type(action.command) == 'table' and action.command or action
      if command.command == name then
        client:exec_cmd(command, { bufnr = buffer })
        return
      end
    end
    vim.notify('Put the cursor in a kernel first', vim.log.levels.WARN)
  end, buffer)
end

return M
