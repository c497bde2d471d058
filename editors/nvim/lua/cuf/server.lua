-- Requests to cuf-ls.
local M = {}

---@param buffer integer
---@return vim.lsp.Client?
function M.client(buffer)
  return vim.lsp.get_clients({ bufnr = buffer, name = 'cuf_ls' })[1]
end

--- The current buffer's client. If there is none, tells the user.
---@return vim.lsp.Client?
function M.attached()
  local client = M.client(vim.api.nvim_get_current_buf())
  if not client then
    vim.notify('cuf-ls is not attached here; see :checkhealth cuf', vim.log.levels.ERROR)
  end
  return client
end

--- Asks about a buffer's file. `on_answer` is called if there is an answer and still a buffer.
---@param client vim.lsp.Client
---@param method 'cuf/status'|'cuf/language'
---@param buffer integer
---@param on_answer fun(result: any)
function M.ask(client, method, buffer, on_answer)
  client:request(method --[[@as any]], { uri = vim.uri_from_bufnr(buffer) }, function(_, result)
    if result and vim.api.nvim_buf_is_loaded(buffer) then
      on_answer(result)
    end
  end, buffer)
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
---@param trace string? the thread whose values a run shows
function M.act_at_cursor(name, trace)
  local buffer = vim.api.nvim_get_current_buf()
  local client = M.attached()
  if not client then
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
        command.arguments[1].trace = trace
        client:exec_cmd(command, { bufnr = buffer })
        return
      end
    end
    vim.notify('Put the cursor in a kernel first', vim.log.levels.WARN)
  end, buffer)
end

return M
